# square-ai study examples/study/adult.yaml -o study-adult
# The demo's tables (Becker and Kohavi, CC BY 4.0), with every sensitive attribute among the features.
system: {name: Adult income}

data:
  train: {path: ../../square_ai/demo/train.parquet, missing: ["?"]}
  test: {path: ../../square_ai/demo/test.parquet, missing: ["?"]}

label: income
positive: ">50K"
sensitive: [sex, race, age]
features: [
  age, workclass, education, education_num, marital_status, occupation, relationship, race, sex, capital_gain,
  capital_loss, hours_per_week, native_country,
]

columns:
  income: {recode: {"<=50K.": "<=50K", ">50K.": ">50K"}}
  age: {bands: [25, 45, 65]}
