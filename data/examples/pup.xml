<!-- The robot of pup.urdf as an MJCF, with a position servo on each joint. For the tutorial. -->
<mujoco model="pup">
  <compiler angle="radian"/>
  <option integrator="implicitfast"/>

  <default>
    <joint axis="0 1 0" armature="0.01" damping="0.1"/>
    <geom type="box" rgba="0.35 0.37 0.4 1"/>
    <position kp="60" kv="2" forcerange="-8 8"/>
    <default class="thigh"><geom size="0.015 0.015 0.07" pos="0 0 -0.07" mass="0.25"/></default>
    <default class="shin"><geom size="0.01 0.01 0.07" pos="0 0 -0.07" mass="0.12"/></default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="2 2 0.1"/>
    <body name="trunk" pos="0 0 0.255">
      <freejoint/>
      <geom size="0.2 0.08 0.04" mass="3" rgba="0.9 0.5 0.15 1"/>
      <body name="front_left_thigh" pos="0.16 0.1 0" euler="0 0.5 0">
        <joint name="front_left_hip" range="-0.8 0.8"/>
        <geom class="thigh"/>
        <body name="front_left_shin" pos="0 0 -0.14" euler="0 -1 0">
          <joint name="front_left_knee" range="-0.9 0.9"/>
          <geom class="shin"/>
        </body>
      </body>
      <body name="front_right_thigh" pos="0.16 -0.1 0" euler="0 0.5 0">
        <joint name="front_right_hip" range="-0.8 0.8"/>
        <geom class="thigh"/>
        <body name="front_right_shin" pos="0 0 -0.14" euler="0 -1 0">
          <joint name="front_right_knee" range="-0.9 0.9"/>
          <geom class="shin"/>
        </body>
      </body>
      <body name="rear_left_thigh" pos="-0.16 0.1 0" euler="0 0.5 0">
        <joint name="rear_left_hip" range="-0.8 0.8"/>
        <geom class="thigh"/>
        <body name="rear_left_shin" pos="0 0 -0.14" euler="0 -1 0">
          <joint name="rear_left_knee" range="-0.9 0.9"/>
          <geom class="shin"/>
        </body>
      </body>
      <body name="rear_right_thigh" pos="-0.16 -0.1 0" euler="0 0.5 0">
        <joint name="rear_right_hip" range="-0.8 0.8"/>
        <geom class="thigh"/>
        <body name="rear_right_shin" pos="0 0 -0.14" euler="0 -1 0">
          <joint name="rear_right_knee" range="-0.9 0.9"/>
          <geom class="shin"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_hip" joint="front_left_hip"/>
    <position name="front_left_knee" joint="front_left_knee"/>
    <position name="front_right_hip" joint="front_right_hip"/>
    <position name="front_right_knee" joint="front_right_knee"/>
    <position name="rear_left_hip" joint="rear_left_hip"/>
    <position name="rear_left_knee" joint="rear_left_knee"/>
    <position name="rear_right_hip" joint="rear_right_hip"/>
    <position name="rear_right_knee" joint="rear_right_knee"/>
  </actuator>
</mujoco>
