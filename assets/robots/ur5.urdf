<?xml version="1.0"?>
<!-- Universal Robots' lengths, masses and limits for the UR5, with a plain two-finger gripper.
     Shapes are cylinders and boxes, and inertias are estimated from them. -->
<robot name="ur5">
  <material name="steel"><color rgba="0.78 0.79 0.81 1"/></material>
  <material name="grey"><color rgba="0.4 0.42 0.45 1"/></material>
  <material name="blue"><color rgba="0.48 0.68 0.82 1"/></material>
  <material name="black"><color rgba="0.14 0.14 0.16 1"/></material>

  <link name="base_link">
    <visual><origin xyz="0 0 0.012"/><geometry><cylinder radius="0.075" length="0.024"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.089159" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307" upper="6.283185307" effort="150" velocity="3.14"/>
    <dynamics damping="0.1" friction="0.2"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="3.7"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.007" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.003"/><geometry><cylinder radius="0.059" length="0.125"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0 0.067"/><geometry><cylinder radius="0.057" length="0.016"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0.0375 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.058" length="0.075"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0.13585 0" rpy="0 1.570796327 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-6.283185307" upper="6.283185307" effort="150" velocity="3.14"/>
    <dynamics damping="0.1" friction="0.2"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.2125"/>
      <mass value="8.393"/>
      <inertia ixx="0.227" iyy="0.227" izz="0.015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.059" length="0.122"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0.069 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.057" length="0.016"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 0.425" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.059" length="0.122"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0.069 0.425" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.057" length="0.016"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 0.2125"/><geometry><cylinder radius="0.044" length="0.36"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0.2125"/><geometry><capsule radius="0.055" length="0.425"/></geometry></collision>
  </link>

  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 -0.1197 0.425" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.141592654" upper="3.141592654" effort="150" velocity="3.14"/>
    <dynamics damping="0.1" friction="0.2"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.196"/>
      <mass value="2.33"/>
      <inertia ixx="0.05" iyy="0.05" izz="0.004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.01 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.055" length="0.1"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0 0.2"/><geometry><cylinder radius="0.037" length="0.33"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0.002 0.39225" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.039" length="0.095"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 -0.052 0.39225" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.037" length="0.014"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.196"/><geometry><capsule radius="0.04" length="0.39"/></geometry></collision>
  </link>

  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm"/>
    <child link="wrist_1"/>
    <origin xyz="0 0 0.39225" rpy="0 1.570796327 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-6.283185307" upper="6.283185307" effort="28" velocity="3.14"/>
    <dynamics damping="0.1" friction="0.05"/>
  </joint>
  <link name="wrist_1">
    <inertial>
      <origin xyz="0 0.093 0"/>
      <mass value="1.219"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.072 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.038" length="0.05"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0.093 0.002"/><geometry><cylinder radius="0.039" length="0.095"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0.093 -0.052"/><geometry><cylinder radius="0.037" length="0.014"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0.093 0"/><geometry><capsule radius="0.039" length="0.04"/></geometry></collision>
  </link>

  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1"/>
    <child link="wrist_2"/>
    <origin xyz="0 0.093 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307" upper="6.283185307" effort="28" velocity="3.14"/>
    <dynamics damping="0.1" friction="0.05"/>
  </joint>
  <link name="wrist_2">
    <inertial>
      <origin xyz="0 0 0.09465"/>
      <mass value="1.219"/>
      <inertia ixx="0.002" iyy="0.001" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.072"/><geometry><cylinder radius="0.038" length="0.05"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 0.002 0.09465" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.039" length="0.095"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="0 -0.052 0.09465" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.037" length="0.014"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.09465" rpy="1.570796327 0 0"/><geometry><capsule radius="0.039" length="0.04"/></geometry></collision>
  </link>

  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2"/>
    <child link="wrist_3"/>
    <origin xyz="0 0 0.09465" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-6.283185307" upper="6.283185307" effort="28" velocity="3.14"/>
    <dynamics damping="0.1" friction="0.05"/>
  </joint>
  <link name="wrist_3">
    <inertial>
      <origin xyz="0 0.066 0"/>
      <mass value="0.1879"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.066 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.036" length="0.033"/></geometry><material name="steel"/></visual>
  </link>

  <!-- At the flange. Its z points out of the hand, and the fingers close along its y. -->
  <joint name="gripper_mount" type="fixed">
    <parent link="wrist_3"/>
    <child link="gripper"/>
    <origin xyz="0 0.0823 0" rpy="0 -1.570796327 -1.570796327"/>
  </joint>
  <link name="gripper">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="0.8"/>
      <inertia ixx="0.002" iyy="0.001" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.0275"/><geometry><cylinder radius="0.0375" length="0.055"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.072"/><geometry><box size="0.046 0.11 0.036"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0 0.072"/><geometry><box size="0.046 0.11 0.036"/></geometry></collision>
  </link>
  <joint name="tool_mount" type="fixed">
    <parent link="gripper"/>
    <child link="tool"/>
    <origin xyz="0 0 0.15" rpy="0 0 0"/>
  </joint>
  <link name="tool"/>

  <joint name="left_slide" type="prismatic">
    <parent link="gripper"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.09" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.052" effort="40" velocity="0.2"/>
    <dynamics damping="200" friction="1"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0.008 0.04"/>
      <mass value="0.1"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.009 0.043"/><geometry><box size="0.03 0.01 0.086"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0.002 0.06"/><geometry><box size="0.04 0.004 0.052"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0.004 0.06"/><geometry><box size="0.04 0.008 0.052"/></geometry></collision>
  </link>

  <joint name="right_slide" type="prismatic">
    <parent link="gripper"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.09" rpy="0 0 3.141592654"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.052" effort="40" velocity="0.2"/>
    <dynamics damping="200" friction="1"/>
    <mimic joint="left_slide"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 0.008 0.04"/>
      <mass value="0.1"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.009 0.043"/><geometry><box size="0.03 0.01 0.086"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0.002 0.06"/><geometry><box size="0.04 0.004 0.052"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0.004 0.06"/><geometry><box size="0.04 0.008 0.052"/></geometry></collision>
  </link>
</robot>
