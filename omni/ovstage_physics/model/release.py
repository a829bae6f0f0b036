"""The release of ovphysx that this project runs on and describes."""

RELEASE = "0.7"
# Releases whose lists of findings the recorded rules account for. Rows are judged as for RELEASE on any other.
RECORDED_RELEASES = ("0.6", RELEASE)
# As in pyproject.toml, which an extension that is only cloned does not read.
REQUIREMENTS = ("ovphysx>=0.7.0,<0.8", "physx-usd-schemas==25.11.2.*", "newton-usd-schemas==0.6.0", "numpy>=1.26")
