<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="pd" instantiationToken="pd">
  <CoSimulation modelIdentifier="pd"/>
  <ModelVariables>
    <Float64 name="x_m" valueReference="0" causality="input" start="0"/>
    <Float64 name="y_m" valueReference="1" causality="input" start="0"/>
    <Float64 name="vx_m_s" valueReference="2" causality="input" start="0"/>
    <Float64 name="vy_m_s" valueReference="3" causality="input" start="0"/>
    <Float64 name="goal.x" valueReference="4" causality="input" start="0"/>
    <Float64 name="target_y_m" valueReference="5" causality="input" start="0"/>
    <Float64 name="accel_x_m_s2" valueReference="6" causality="output"/>
    <Float64 name="accel_y_m_s2" valueReference="7" causality="output"/>
    <Float64 name="distance_m" valueReference="8" causality="output"/>
    <Float64 name="kp" valueReference="9" causality="parameter" variability="fixed" start="0"/>
    <Float64 name="time" valueReference="10" causality="independent"/>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="6"/>
    <Output valueReference="7"/>
    <Output valueReference="8"/>
    <InitialUnknown valueReference="6"/>
    <InitialUnknown valueReference="7"/>
    <InitialUnknown valueReference="8"/>
  </ModelStructure>
</fmiModelDescription>
