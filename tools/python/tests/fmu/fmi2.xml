<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="pd" guid="pd">
  <CoSimulation modelIdentifier="pd"/>
  <ModelVariables>
    <ScalarVariable name="x_m" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="y_m" valueReference="1" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="vx_m_s" valueReference="2" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="vy_m_s" valueReference="3" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="goal.x" valueReference="4" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="target_y_m" valueReference="5" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="accel_x_m_s2" valueReference="6" causality="output"><Real/></ScalarVariable>
    <ScalarVariable name="accel_y_m_s2" valueReference="7" causality="output"><Real/></ScalarVariable>
    <ScalarVariable name="distance_m" valueReference="8" causality="output"><Real/></ScalarVariable>
    <ScalarVariable name="kp" valueReference="9" causality="parameter" variability="fixed"><Real start="0"/></ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs><Unknown index="7"/><Unknown index="8"/><Unknown index="9"/></Outputs>
    <InitialUnknowns><Unknown index="7"/><Unknown index="8"/><Unknown index="9"/></InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
