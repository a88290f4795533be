"""The web page: a place from which to run the robot. It uses nothing but `mpact.Robot`."""
