<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="ovstage-physics" tests="3" failures="0" errors="1" time="1.928">
<testsuite name="ovstage-physics" tests="3" failures="0" errors="1" time="1.928" skipped="0">
<testcase name="arm_and_crates.usda" classname="." time="1.069"><system-out>info /World/arm/base [RB.008]
  The body gives no density, centre of mass or inertia, so they follow from its shapes.
  Fix: If you know them, author physics:density, physics:centerOfMass or physics:diagonalInertia.</system-out></testcase>
<testcase name="gone.usda" classname="." time="0.001"><error type="error" message="gone.usda does not exist. Check the path.">gone.usda does not exist. Check the path.</error></testcase>
<testcase name="stuck_elbow.usda" classname="." time="0.858"><system-out>warning /World/arm/elbow [joint-limit-one-sided]
  The limit [-120, inf] has one finite bound. In an articulation that locks the joint at [0, 0].
  Fix: Give both bounds a finite value, or neither.
warning /World/crates/top [RB.007]
  Neither the body nor all of its colliders specify a mass or a density.
  Fix: Apply PhysicsMassAPI, and author physics:mass.
warning /World/crates/top [attribute-without-api]
  You wrote physics:mass = 0.5 kg; the engine uses 8 kg, because PhysicsMassAPI is not applied.
  Fix: Apply PhysicsMassAPI.
info /World/arm/base [RB.008]
  The body gives no density, centre of mass or inertia, so they follow from its shapes.
  Fix: If you know them, author physics:density, physics:centerOfMass or physics:diagonalInertia.</system-out></testcase>
</testsuite>
</testsuites>
