id: ISO/IEC TR 24027:2021
title: Bias in AI systems (informative)
source: secondary
# The fairness clauses define an equality of rates. The disparity that measures the deviation from it is not defined by
# the standard, so the relation is `adapts`.
clauses:
  - clause: "6.3"
    title: data bias
    summary: Properties of the data can lead a system to treat groups differently.
    measures: [balance.*, diversity.*, representativeness.*]
  - clause: 6.3.3
    title: data labels and labelling process
    summary: The choice of labels, and the people who assign them, can bring in bias.
    measures: [accuracy.label, consistency.label_conflicts]
  - clause: 6.3.4
    title: non-representative sampling
    summary: A sample that departs from the population skews what is learned from it.
    measures: [representativeness.*, completeness.minimum, similarity.absent_groups, similarity.shift]
  - clause: 6.3.5
    title: missing features and labels
    summary: Gaps in the data can fall more heavily on some groups.
    measures:
      - completeness.by_group
      - completeness.codes
      - completeness.feature
      - completeness.group_gap
      - completeness.label
      - completeness.placeholders
      - completeness.record
      - completeness.value
  - clause: 6.3.7
    title: Simpson's paradox
    summary: A trend within each group can vanish or reverse when the groups are pooled.
    measures: [fairness.conditional_statistical_parity]
  - clause: 6.4.2
    title: feature engineering
    summary: Choosing and encoding features can bring in bias.
    measures: [fairness.unawareness]
  - clause: "7.3"
    title: equalized odds
    summary: Groups have the same true positive rate and the same false positive rate.
    measures:
      fairness.equalized_odds: adapts
  - clause: "7.4"
    title: equality of opportunity
    summary: Groups have the same true positive rate.
    measures:
      fairness.equal_opportunity: adapts
  - clause: "7.5"
    title: demographic parity
    summary: Groups receive a positive prediction equally often.
    measures:
      fairness.statistical_parity: adapts
  - clause: "7.6"
    title: predictive equality
    summary: Groups have the same false positive rate.
    measures:
      fairness.predictive_equality: adapts
