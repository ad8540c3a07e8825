# The audit that `square-ai demo` runs, and a pattern for your own. Only `data` is required.
# The dossier prints "not declared" for what is left out: here the owner, the approval and the legal bases.

system:
  name: Adult income classifier
  version: "1.0"
  purpose: >-
    A demonstration, used on nobody. A logistic regression predicts who earns over $50,000 a year,
    and is audited as if it pre-screened applicants for credit.
  impact: 4  # the harm of one wrong decision: 1 is an annoyance, 5 the loss of liberty, health or livelihood
  model_id: sha256:f1112e79b5fee61187f7b6e7e507cc4965412ce6612f60284d55ba64115b3549  # of model.json

data:  # paths are relative to this file
  train:
    path: train.parquet
    missing: ["?"]
    collected: 1994
    sampling: >-
      A random two thirds of Adult, an extract of US census records of working people over 16.
      By Barry Becker and Ronny Kohavi, UCI Machine Learning Repository, doi:10.24432/C5XW20; licensed under
      CC BY 4.0. Converted to Parquet.
  test:
    path: test.parquet
    missing: ["?"]
    collected: 1994
    sampling: >-
      The other third of Adult (Becker and Kohavi, CC BY 4.0), held out from training.
      Converted to Parquet, with the model's scores added.

label: income
score: probability
cutoff: 0.5        # the prediction is positive when score >= cutoff
positive: ">50K"
favorable: ">50K"  # the outcome that people want: it tells which group is worse off

sensitive: [sex, race, age]
features: [age, workclass, education, education_num, marital_status, occupation, relationship,
           capital_gain, capital_loss, hours_per_week, native_country]  # what the model takes
quasi_identifiers: [age, race, sex, native_country]  # together they could single a person out

columns:  # each type, list of values and range is checked
  income:
    description: Whether the person's income is over $50,000 a year.
    values: ["<=50K", ">50K"]
    recode: {"<=50K.": "<=50K", ">50K.": ">50K"}
    reason: The labels of the test set end in a full stop.
  probability: {description: "The model's score for an income over $50,000.", min: 0, max: 1, decimals: 4}
  sex:
    description: Sex, as the census recorded it.
    values: [Female, Male]
    population: {Female: 0.3242, Male: 0.6758}
    source: Census record, not an input of the model. Population shares are from Adult's own weights (fnlwgt).
  race:
    description: Race, in the census's categories.
    values: [Amer-Indian-Eskimo, Asian-Pac-Islander, Black, Other, White]
    population: {Amer-Indian-Eskimo: 0.0061, Asian-Pac-Islander: 0.0262, Black: 0.1166, Other: 0.0086, White: 0.8426}
    source: Census record, not an input of the model. Population shares are from Adult's own weights (fnlwgt).
  age:
    description: Age in years.
    type: integer
    bands: [25, 45, 65]  # closed on the left: 25 is in the second band
    min: 17
    max: 90
    population: {"<25": 0.1825, 25 to <45: 0.5146, 45 to <65: 0.2641, "≥65": 0.0388}
    reason: The bands part the start of working life, its two halves and retirement age.
    source: Census record, and an input of the model. Population shares are from Adult's own weights (fnlwgt).
  workclass: {description: The kind of employer.}
  fnlwgt: {description: The census's sampling weight for the record., min: 1}
  education: {description: The highest level of education reached.}
  education_num: {description: The same level as a rank., type: integer, min: 1, max: 16}
  marital_status: {description: Marital status.}
  occupation: {description: The broad kind of work.}
  relationship: {description: The person's place in the household.}
  capital_gain: {description: Capital gains in dollars., min: 0, max: 99999}
  capital_loss: {description: Capital losses in dollars., min: 0}
  hours_per_week: {description: Hours of work in a week., type: integer, min: 1, max: 99}
  native_country: {description: Country of origin.}

rules:  # SQL conditions that each row must meet
  gain or loss, not both: capital_gain = 0 OR capital_loss = 0
  spouses are married:
    check: marital_status IN ('Married-civ-spouse', 'Married-AF-spouse')
    when: relationship IN ('Husband', 'Wife')
  no work, no occupation: {check: occupation IS NULL, when: workclass = 'Never-worked'}

wording:  # for the sentences of findings; each phrase follows "those who"
  positive: earn over $50,000
  negative: earn $50,000 or less
  predicted_positive: were predicted to earn over $50,000
  predicted_negative: were predicted to earn $50,000 or less

frameworks: [eu-ai-act]  # crosswalks to print beside the ISO clauses
