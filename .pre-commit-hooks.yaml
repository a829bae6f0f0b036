- id: ovstage-physics
  name: ovstage-physics
  description: Checks the physics of each USD asset that a commit changes, or whose layers or logs it changes.
  entry: ovstage-physics check --used-in .
  language: python
  files: (?i)\.(usd[acz]?|csv)$
  require_serial: true
