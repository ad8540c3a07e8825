id: NIST AI RMF 1.0
title: AI risk management framework
source: secondary
clauses:
  - clause: MAP 1.1
    title: purpose
    summary: What the system is for, and where it will be used, is written down.
    records: [purpose]
    needed: The users, the setting and the laws that apply.
  - clause: MAP 1.5
    title: risk tolerance
    summary: The organization states how much risk it will bear.
    records: [risk criteria]
    needed: Who set the tolerance, and on what grounds.
  - clause: MAP 2.3
    title: data selection and representativeness
    summary: How the data was chosen, and whom it stands for, is examined.
    measures: [balance.*, diversity.*, representativeness.*]
    records: [sampling]
    needed: Whether the label stands for what it is meant to.
  - clause: MAP 5.1
    title: likelihood and size of impacts
    summary: Each impact is rated by how probable and how large it is.
    records: [risks]
    needed: Benefits, and impacts known from incidents or feedback.
  - clause: MEASURE 1.1
    title: metrics chosen and what is not measured
    summary: Measures are picked for the main risks, and the risks left unmeasured are named.
    records: [choice of measures, gaps]
    needed: The risks that no measure here can see.
  - clause: MEASURE 2.1
    title: test sets and tools recorded
    summary: The data, measures and tools of each test are on record.
    records: [data, criteria]
    needed: A kept copy of the test sets.
  - clause: MEASURE 2.3
    title: performance
    summary: Performance is measured under conditions like those of real use.
    measures: [correctness.*]
    needed: Proof that the test resembles real use.
  - clause: MEASURE 2.4
    title: monitoring
    summary: The system's behaviour is followed in production.
    measures: [adaptability.*]
    records: [changes]
    needed: Monitoring in production.
  - clause: MEASURE 2.5
    title: validity
    summary: The system is shown to do its job, and the limits of that showing are stated.
    measures: [correctness.*]
    records: [gaps]
    needed: How far the results carry beyond this data.
  - clause: MEASURE 2.7
    title: resilience
    summary: The system's ability to withstand attack and disruption is evaluated.
    measures: [robustness.*]
    needed: Tests of security, and of deliberate attacks.
  - clause: MEASURE 2.8
    title: transparency
    summary: Risks from a lack of openness or accountability are examined.
    needed: What people are told of the system, and who answers to them.
  - clause: MEASURE 2.10
    title: privacy
    summary: Risks to privacy are examined.
    measures: [identifiability.*, confidentiality.*]
    needed: What the model itself gives away, and a privacy assessment.
  - clause: MEASURE 2.11
    title: fairness and bias
    summary: Fairness and bias are evaluated, and the results are kept.
    measures: [fairness.*, balance.label_proportion]
    records: [group rates]
    needed: The views of the people affected.
  - clause: MEASURE 3.1
    title: tracking over time
    summary: Known and new risks are followed while the system is in use.
    measures: [adaptability.*]
    records: [changes, risks]
    needed: Who looks for new risks, and how often.
  - clause: MANAGE 1.2
    title: prioritizing
    summary: Risks are treated in order of their weight.
    records: [risks]
    needed: The resources at hand, weighed against the ranking.
  - clause: MANAGE 1.3
    title: responses
    summary: The most pressing risks have a planned response.
    records: [treatments]
    needed: Proof that the responses were carried out.
  - clause: MANAGE 1.4
    title: residual risk
    summary: The risk that remains for users and buyers is on record.
    records: [residual risks]
    needed: Telling users and buyers of it.
