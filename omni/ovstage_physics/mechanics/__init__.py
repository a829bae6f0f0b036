"""The mechanics of a stage, read from its rows and its USD: mechanisms, geometry and the RobotModel."""
