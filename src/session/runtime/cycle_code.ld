/* A linker script that places side by side the functions that run between waking and commanding, so that
   cycle_code.rs can prefetch them. A function that is missing here is only slower to start. */
SECTIONS {
  .text.cycle : {
    cycle_code_start = .;
    /* Each function has a section that is named after its mangled path. `#[cold]` ones do not match. */
    *(.text._*Runner*keep_time*)
    *(.text._*EmulatedBench*Plant*sense* .text._*Hardware*Plant*sense*)
    *(.text._*Sequencer*direct*)
    *(.text._*Cycle*tick*)
    *(.text._*VectorHistory* .text._*Estimator*propagate* .text._*Estimator*advance_table*)
    *(.text._*PoseWatch*screen* .text._*ContactWatch*observe*)
    *(.text._*controller*laws*)
    *(.text._*4libm4math*)
    *(.text._*Engine*step*)
    *(.text._*EmulatedBench*Plant*actuate* .text._*Hardware*Plant*actuate*)
    cycle_code_end = .;
  }
} INSERT BEFORE .text;
