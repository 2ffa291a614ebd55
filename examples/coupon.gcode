; Four tracks side by side, with a fall in power on the third.
G21 G90
G0 X0 Y0 Z0.5
M3 S650
G1 X20 F360
G1 Y1.4
G1 X0
G1 Y2.8
G1 X20 S330
G1 Y4.2 S720
G1 X0
M5
G4 P0.5
