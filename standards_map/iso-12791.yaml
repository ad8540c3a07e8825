id: ISO/IEC TS 12791:2024
title: Treatment of unwanted bias in machine learning
source: primary
clauses:
  - clause: 5.1.5
    title: integration with risk management
    summary: Unwanted bias is handled as part of the organization's risk process.
  - clause: 5.1.6
    title: acceptance criteria
    summary: How much bias can be tolerated is settled and written down.
  - clause: 5.2.4
    title: adjusting data
    summary: The data is changed where it would lead to unwanted bias.
  - clause: 5.3.2
    title: static testing of data used in development
    summary: The data is examined for bias without running the model.
    measures: [balance.*, diversity.*, representativeness.*, completeness.minimum, completeness.maximum]
  - clause: 5.3.3
    title: dynamic testing
    summary: The model's outputs are compared across the groups at risk.
    measures: [fairness.*]
  - clause: "6.2"
    title: algorithmic and training techniques
    summary: Ways to reduce bias by changing the model or how it is trained.
  - clause: "6.3"
    title: data techniques
    summary: Ways to reduce bias by changing the data.
