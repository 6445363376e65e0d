<?xml version="1.0"?>
<!-- A Franka Panda with the inertias, torque limits and gripper of robosuite 1.5.
     They are not the real robot's, but an action moves the tool as in robosuite only with them. -->
<robot name="panda">
  <link name="link0"/>

  <joint name="joint1" type="revolute">
    <parent link="link0"/>
    <child link="link1"/>
    <origin xyz="0 0 0.333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="80" velocity="2.175"/>
    <dynamics damping="0.1" friction="0.1"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 -0.07"/>
      <mass value="3"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0" rpy="-1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.7628" upper="1.7628" effort="80" velocity="2.175"/>
    <dynamics damping="0.1" friction="0.1"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 -0.1 0"/>
      <mass value="3"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="joint3" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0 -0.316 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="80" velocity="2.175"/>
    <dynamics damping="0.1" friction="0.1"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0.04 0 -0.05"/>
      <mass value="2"/>
      <inertia ixx="0.2" iyy="0.2" izz="0.2" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 -0.13"/>
      <geometry><capsule radius="0.06" length="0.2"/></geometry>
    </collision>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.0825 0 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0718" upper="-0.0698" effort="80" velocity="2.175"/>
    <dynamics damping="0.1" friction="0.1"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="-0.04 0.05 0"/>
      <mass value="2"/>
      <inertia ixx="0.2" iyy="0.2" izz="0.2" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><capsule radius="0.06" length="0.11"/></geometry>
    </collision>
  </link>

  <joint name="joint5" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="80" velocity="2.61"/>
    <dynamics damping="0.1" friction="0.1"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="2"/>
      <inertia ixx="0.2" iyy="0.2" izz="0.2" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0.02 -0.14"/>
      <geometry><capsule radius="0.06" length="0.28"/></geometry>
    </collision>
  </link>

  <joint name="joint6" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0 0 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.0175" upper="3.7525" effort="12" velocity="2.61"/>
    <dynamics damping="0.01" friction="0.1"/>
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0.06 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="joint7" type="revolute">
    <parent link="link6"/>
    <child link="link7"/>
    <origin xyz="0.088 0 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="12" velocity="2.61"/>
    <dynamics damping="0.01" friction="0.1"/>
  </joint>
  <link name="link7">
    <inertial>
      <origin xyz="0 0 0.08"/>
      <mass value="0.5"/>
      <inertia ixx="0.05" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.025"/>
      <geometry><capsule radius="0.044" length="0.07"/></geometry>
    </collision>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="link7"/>
    <child link="hand"/>
    <origin xyz="0 0 0.1065" rpy="0 0 -0.785887"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.05" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.033"/>
      <geometry><box size="0.044 0.204 0.066"/></geometry>
    </collision>
  </link>
  <joint name="gripper_mount" type="fixed">
    <parent link="hand"/>
    <child link="gripper"/>
    <origin xyz="0 0 0" rpy="0 0 -1.570796327"/>
  </joint>
  <link name="gripper">
    <inertial>
      <origin xyz="0 0 0.17"/>
      <mass value="0.3"/>
      <inertia ixx="0.09" iyy="0.05" izz="0.07" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <!-- The point between the pads, with the hand's axes: robot0_eef_pos and robot0_eef_quat. -->
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.097" rpy="0 0 0"/>
  </joint>
  <link name="tool"/>

  <joint name="left_slide" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.0524" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.2"/>
    <dynamics damping="100" friction="1"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="0.1"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0.0035 0.042"/>
      <geometry><box size="0.016 0.008 0.018"/></geometry>
    </collision>
  </link>
  <joint name="left_tip_mount" type="fixed">
    <parent link="left_finger"/>
    <child link="left_tip"/>
    <origin xyz="0 0.0085 0.056" rpy="0 0 0"/>
  </joint>
  <link name="left_tip">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="right_slide" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.0524" rpy="0 0 3.141592654"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.2"/>
    <dynamics damping="100" friction="1"/>
    <mimic joint="left_slide"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="0.1"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0.0035 0.042"/>
      <geometry><box size="0.016 0.008 0.018"/></geometry>
    </collision>
  </link>
  <joint name="right_tip_mount" type="fixed">
    <parent link="right_finger"/>
    <child link="right_tip"/>
    <origin xyz="0 0.0085 0.056" rpy="0 0 0"/>
  </joint>
  <link name="right_tip">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
