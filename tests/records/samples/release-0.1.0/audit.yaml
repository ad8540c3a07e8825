system: {name: Loan screening, version: "1.0", owner: Credit risk, impact: 4}
data: data.csv
label: repaid
score: score
cutoff: 0.5
favorable: 1
sensitive: [group]
features: [income, region]
columns:
  income: {min: 0}
rules:
  plausible income: income < 100
criteria:
  completeness.feature: {min: 0.9, reason: "Data policy, section 2"}
