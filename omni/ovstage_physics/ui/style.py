"""The panel's colours, which sit well in Kit's dark theme. omni.ui spells them 0xAABBGGRR."""

from typing import Any

TEXT, DIM, LINK, GOOD = 0xFFE6E6E6, 0xFFA8A8A8, 0xFFFFC480, 0xFF78D08A
SEVERITIES = {"error": 0xFF7078FF, "warning": 0xFF50C4F5, "info": 0xFFE0C090}
_TINTS = {"error": 0xFF2C2C48, "warning": 0xFF283C44, "info": 0xFF3C342C}
_FONT = 16

STYLE: dict[str, Any] = {
    "Label": {"color": TEXT, "font_size": _FONT},
    "Label::title": {"color": 0xFFFFFFFF, "font_size": _FONT + 2},
    "Label::dim": {"color": DIM},
    "Label::link": {"color": LINK},
    "Label::good": {"color": GOOD},
    **{f"Label::{name}": {"color": colour} for name, colour in SEVERITIES.items()},
    **{f"Rectangle::{name}": {"background_color": tint, "border_radius": 3} for name, tint in _TINTS.items()},
    **{f"Rectangle::{name}_edge": {"background_color": colour} for name, colour in SEVERITIES.items()},
    "Rectangle::stripe": {"background_color": 0x12FFFFFF},
    "Rectangle::bar": {"background_color": 0xFFE8A058},
    "Rectangle::zero": {"background_color": DIM},
    "Button": {"background_color": 0xFF505050, "border_radius": 3, "padding": 5, "margin": 0},
    "Button:hovered": {"background_color": 0xFF6A6A6A},
    "Button.Label": {"color": TEXT, "font_size": _FONT},
    "Field": {"background_color": 0xFF1A1A1A, "color": TEXT, "border_radius": 3, "font_size": _FONT},
    "CollapsableFrame": {
        "background_color": 0xFF2A2A2A,
        "secondary_color": 0xFF3A3A3A,
        "color": TEXT,
        "padding": 4,
        "border_radius": 3,
        "font_size": _FONT,
    },
    "Slider": {"background_color": 0xFF1A1A1A, "secondary_color": 0xFFB07040, "color": TEXT, "font_size": _FONT},
    "CheckBox": {"background_color": 0xFFB4B4B4, "color": 0xFF202020, "border_radius": 2},
    "TreeView": {"background_selected_color": 0x30FFFFFF},
    "TreeView:selected": {"background_color": 0xFF704C30},
    "TreeView.Item": {"color": TEXT, "font_size": _FONT},
    "TreeView.Item:selected": {"color": 0xFFFFFFFF},
    "ScrollingFrame": {"background_color": 0xFF222222},
}
