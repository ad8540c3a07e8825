# An audit of data alone, for the generated export.xlsx that make_export.py writes.
system: {name: Churn training data, owner: Data platform, impact: 2}
data: {path: export.xlsx, sheet: Customers, skip: 3, footer: 1, missing: ["-"], sampling: Generated}

id: Customer ID
label: Churned
sensitive: [Gender, Age]

# What is declared is judged.
columns:
  Gender: {values: [Female, Male, Non-binary], recode: {F: Female}, reason: One branch abbreviates}
  Age: {bands: [25, 45, 65], min: 18, max: 110}
  Signed up: {format: "%Y-%m-%d"}
  Monthly fee: {type: number}
references:
  plans: {path: export.xlsx, sheet: Plans, keys: [Plan]}

# By default these only warn. A criterion makes them trip the gate.
criteria:
  relevance.label_leak: {max: 0, reason: The model must use only what is known beforehand}
  confidentiality.identifiers: {max: 0, reason: Training data holds no direct identifiers}
  completeness.by_group: {max: 0.1, reason: Filling in gaps must not fall on one group}
