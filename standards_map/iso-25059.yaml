id: ISO/IEC 25059:2023
title: Quality model for AI systems
source: primary
clauses:
  - clause: "5.2"
    title: user controllability
    characteristic: true
    summary: A user can step in on the system's work in good time.
    supply: Name the final `decision`, or attest to the procedure for overriding the system.
    measures: [controllability.*]
  - clause: "5.3"
    title: functional adaptability
    characteristic: true
    summary: The system learns from new data or earlier results and applies what it learned.
    supply: Name the `period` of each prediction, or attest to the retraining procedure.
    measures: [adaptability.*]
  - clause: "5.4"
    title: functional correctness
    characteristic: true
    summary: The outputs are right often enough, overall and for each group.
    supply: Name the `label`, and a `prediction` or a `score`, in a test set.
    measures:
      - correctness.*
      # A fairness notion that compares predictions with labels measures correctness by group.
      - fairness.balance_negative
      - fairness.balance_positive
      - fairness.calibration
      - fairness.treatment_equality
      - fairness.well_calibration
      - fairness.conditional_use_accuracy
      - fairness.equal_opportunity
      - fairness.equalized_odds
      - fairness.overall_accuracy
      - fairness.predictive_equality
      - fairness.predictive_parity
  - clause: "5.5"
    title: robustness
    characteristic: true
    summary: The outputs stay right on noisy, unusual or hostile input.
    supply: Name the `features` and give the audit the model, or attest to tests of your own.
    measures: [robustness.*]
  - clause: "5.6"
    title: transparency
    characteristic: true
    summary: Stakeholders can learn what they need to know about how the system is built and works.
    supply: Obtain the documentation of the system's design, data and limits, and who receives it.
  - clause: "5.7"
    title: intervenability
    characteristic: true
    summary: An operator can act in time to keep the system from doing harm.
    supply: Obtain the procedure for stopping or correcting the system, and the record of a drill.
  - clause: "6.2"
    title: societal and ethical risk mitigation
    characteristic: true
    summary: The system in use limits harm to society. Unfair treatment of groups is one such harm among several.
    supply: Name the `sensitive` attributes, and a `prediction` or a `score` with its `cutoff`.
    measures: [fairness.*]
  - clause: "6.3"
    title: transparency (in use)
    characteristic: true
    summary: Those who use the system or are affected by it get the information that they need.
    supply: Obtain the notices and explanations that people receive, and evidence that they understand them.
