"""The toy corpus that runs through labs 04 and 05."""

TOY = {"play": 6, "plays": 3, "played": 4, "stay": 5, "stayed": 2, "replay": 2, "rest": 3}
