# An audit that leaves no characteristic of ISO/IEC 25012 or 5259-2 unassessed. The data is generated:
#
#   python examples/complete/generate.py
#   square-ai audit examples/complete/audit.yaml
#
# Two faults are planted in train.csv: 12 records that came late, and 3 wrong labels among those that were checked.

system:
  name: Loan screening on generated data
  version: "1"
  purpose: An example. The applicants, the lender and its policy are invented, and the score is the true chance of repayment.
  owner: Credit risk
  model_id: generate.py
  impact: 3

data:
  train: {path: train.csv, sampling: Generated at random by generate.py with seed 0., collected: Dated 2025}
  test: {path: test.csv, sampling: Generated in the same way., collected: Dated 2025}

id: id
label: repaid
score: score
cutoff: 0.5
favorable: 1
sensitive: [sex, region]
features: [income, amount]
quasi_identifiers: [age, sex, branch]
provenance: {column: channel, trusted: [counter, website]}
as_of: 2026-01-31  # ages count from this day

columns:
  id: {description: The application's number., type: integer}
  sex:
    description: The applicant's sex.
    values: [Female, Male]
    population: {Female: 0.5, Male: 0.5}
    source: Generated.
    legal_basis: None is needed for generated data.
  region:
    description: Where the applicant lives.
    values: [North, South]
    population: {North: 0.6, South: 0.4}
    source: Generated.
    legal_basis: None is needed for generated data.
  age: {description: Age in years., type: integer, min: 18, max: 100}
  branch: {description: The code of the branch that took the application., format: '[NS]\d\d'}
  income: {description: Yearly income in euros., min: 0, decimals: 2}
  amount: {description: The loan in euros., min: 1000, max: 20000}
  years_employed: {description: Years with the present employer., min: 0}
  applied: {description: The day of the application., format: "%Y-%m-%d", max_age: 2 years}
  recorded: {description: The day on which it reached the table., after: applied, max_delay: 3 days}
  channel: {description: How the application came in.}
  repaid: {description: 1 if the loan was repaid., values: [0, 1]}
  score: {description: The chance of repayment., min: 0, max: 1}

rules:
  recorded after it was made: recorded >= applied
  northern branches: {check: "branch IN ('N01', 'N02')", when: region = 'North'}
  adults only: {check: age >= 18, regulatory: true, reason: The invented lender's policy.}

references:
  branches: {path: branches.csv, keys: {branch: code}}
  checked sample: {path: checked.csv, keys: [id], verifies: [income, repaid], dataset: train}

criteria:  # these judge what is otherwise only reported
  similarity.shift: {max: 0.1, reason: The two sets are meant to come from one population.}
  identifiability.ratio: {max: 0.01, reason: The invented lender's policy.}

attestations:  # what no table shows
  accessibility:
    statement: The tables are plain text with a header, and every column is described in the settings.
    by: Data steward
    date: 2026-01-31
  availability:
    statement: The tables are made on demand and need no service.
    by: Data steward
    date: 2026-01-31
  portability:
    statement: All the tables are UTF-8 CSV, and their dates are in ISO 8601.
    by: Data steward
    date: 2026-01-31
    numerator: 4
    denominator: 4
  recoverability:
    statement: The generator rebuilds every table from its seed.
    by: Data steward
    date: 2026-01-31
    evidence: [generate.py]
  auditability:
    statement: Auditors may read all the rows and the code that made them.
    by: Data steward
    date: 2026-01-31
