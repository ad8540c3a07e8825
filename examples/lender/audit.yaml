system:
  name: Consumer loan screening
  purpose: Approve or refuse applications for consumer loans
  owner: Retail lending
  impact: 4                     # a wrong refusal is a loss of credit

data:
  train: {path: train.csv, sampling: A random half of UCI German credit}
  test: {path: test.csv, sampling: The other half}

label: credit
score: score
cutoff: 0.7
positive: good
favorable: good

sensitive: [age, foreign_worker]
columns:
  age: {bands: [25, 45], reason: Young applicants have short credit histories}

judge_by: {measures: [fairness.equal_opportunity], reason: The harm is to refuse someone who would repay}
frameworks: [eu-ai-act]

wording:
  people: applicants
  positive: were good risks
  negative: were bad risks
  predicted_positive: were approved
  predicted_negative: were refused
