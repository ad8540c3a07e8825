format: 1
system: {name: Screening, version: 1.3, purpose: Pre-screen applicants, owner: Credit risk, impact: 4}
data:
  test: {path: data.parquet, where: y >= 0, missing: "?"}
label: y
prediction: r
favorable: 1
sensitive: g
columns:
  g: {values: [a, b], population: {a: 0.5, b: 0.5}}
judge_by: {measures: [fairness.equalized_odds], reason: The labels are verified}
criteria:
  completeness.feature: {min: 0.9, reason: "Data policy, section 2"}
risk_criteria: {appetite: medium}
frameworks: [nyc-ll144]
only: [fairness.equalized_odds, completeness.feature, correctness.baseline_gain]
