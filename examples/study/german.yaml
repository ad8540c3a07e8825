# square-ai study examples/study/german.yaml -o study-german
system: {name: German credit}

data:
  path: ../german-credit/german.data  # Hans Hofmann, UCI Machine Learning Repository, CC BY 4.0
  delimiter: " "
  names: [
    checking_account, duration, credit_history, purpose, amount, savings, employed_since, installment_rate,
    status_and_sex, other_debtors, resident_since, property, age, other_installments, housing, existing_credits,
    job, dependants, telephone, foreign_worker, credit_risk,
  ]

label: credit_risk  # 1 is good, 2 is bad
positive: 1

# Sex cannot be recovered reliably from `status_and_sex`.
sensitive: [age, foreign_worker]
columns:
  age: {bands: [26]}
