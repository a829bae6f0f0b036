"""Follows the type stubs of Isaac Sim 5, in omni/kit/menu/utils."""

from dataclasses import dataclass

items, ticks = [], {}


@dataclass(eq=False, kw_only=True)
class MenuItemDescription:
    name: str
    onclick_action: tuple
    ticked: bool = False
    ticked_fn: object = None


def add_menu_items(menu, name):
    items.extend(menu)
    refresh_menu_items(name)


def remove_menu_items(menu, name):
    for item in menu:
        items.remove(item)


def refresh_menu_items(name):
    ticks.update({item.name: item.ticked_fn() for item in items})
