<?xml version="1.0"?>
<!-- A small robot on four legs, for the tutorial. With every joint at zero it stands with its knees bent. -->
<robot name="pup">
  <material name="orange"><color rgba="0.9 0.5 0.15 1"/></material>
  <material name="grey"><color rgba="0.35 0.37 0.4 1"/></material>

  <link name="world"/>
  <joint name="free" type="floating"><parent link="world"/><child link="trunk"/></joint>

  <link name="trunk">
    <inertial><origin xyz="0 0 0"/><mass value="3"/><inertia ixx="0.008" iyy="0.0416" izz="0.0464" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.4 0.16 0.08"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><box size="0.4 0.16 0.08"/></geometry></collision>
  </link>

  <link name="front_left_thigh">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.25"/><inertia ixx="0.000427" iyy="0.000427" izz="3.75e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry></collision>
  </link>
  <link name="front_left_shin">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.12"/><inertia ixx="0.0002" iyy="0.0002" izz="8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry></collision>
  </link>
  <joint name="front_left_hip" type="revolute">
    <parent link="trunk"/><child link="front_left_thigh"/><origin xyz="0.16 0.1 0" rpy="0 0.5 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.8" effort="8" velocity="20"/>
  </joint>
  <joint name="front_left_knee" type="revolute">
    <parent link="front_left_thigh"/><child link="front_left_shin"/><origin xyz="0 0 -0.14" rpy="0 -1 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="0.9" effort="8" velocity="20"/>
  </joint>

  <link name="front_right_thigh">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.25"/><inertia ixx="0.000427" iyy="0.000427" izz="3.75e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry></collision>
  </link>
  <link name="front_right_shin">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.12"/><inertia ixx="0.0002" iyy="0.0002" izz="8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry></collision>
  </link>
  <joint name="front_right_hip" type="revolute">
    <parent link="trunk"/><child link="front_right_thigh"/><origin xyz="0.16 -0.1 0" rpy="0 0.5 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.8" effort="8" velocity="20"/>
  </joint>
  <joint name="front_right_knee" type="revolute">
    <parent link="front_right_thigh"/><child link="front_right_shin"/><origin xyz="0 0 -0.14" rpy="0 -1 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="0.9" effort="8" velocity="20"/>
  </joint>

  <link name="rear_left_thigh">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.25"/><inertia ixx="0.000427" iyy="0.000427" izz="3.75e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry></collision>
  </link>
  <link name="rear_left_shin">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.12"/><inertia ixx="0.0002" iyy="0.0002" izz="8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry></collision>
  </link>
  <joint name="rear_left_hip" type="revolute">
    <parent link="trunk"/><child link="rear_left_thigh"/><origin xyz="-0.16 0.1 0" rpy="0 0.5 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.8" effort="8" velocity="20"/>
  </joint>
  <joint name="rear_left_knee" type="revolute">
    <parent link="rear_left_thigh"/><child link="rear_left_shin"/><origin xyz="0 0 -0.14" rpy="0 -1 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="0.9" effort="8" velocity="20"/>
  </joint>

  <link name="rear_right_thigh">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.25"/><inertia ixx="0.000427" iyy="0.000427" izz="3.75e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.03 0.03 0.14"/></geometry></collision>
  </link>
  <link name="rear_right_shin">
    <inertial><origin xyz="0 0 -0.07"/><mass value="0.12"/><inertia ixx="0.0002" iyy="0.0002" izz="8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.02 0.02 0.14"/></geometry></collision>
  </link>
  <joint name="rear_right_hip" type="revolute">
    <parent link="trunk"/><child link="rear_right_thigh"/><origin xyz="-0.16 -0.1 0" rpy="0 0.5 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.8" effort="8" velocity="20"/>
  </joint>
  <joint name="rear_right_knee" type="revolute">
    <parent link="rear_right_thigh"/><child link="rear_right_shin"/><origin xyz="0 0 -0.14" rpy="0 -1 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="0.9" effort="8" velocity="20"/>
  </joint>
</robot>
