id: ISO/IEC 25012:2008
title: Data quality model
source: primary
clauses:
  - clause: 5.3.1
    title: accuracy
    characteristic: true
    summary: Values are well formed and match the facts that they record.
    supply: Declare the allowed `values`, or `min` and `max`, under `columns`.
    measures: [accuracy.*]
  - clause: 5.3.1
    title: completeness
    characteristic: true
    summary: The values and records that should be there are there.
    supply: Supply the table, and list its markers for an absent value in `missing`.
    measures: [completeness.*]
  - clause: 5.3.1
    title: consistency
    characteristic: true
    summary: The data does not contradict itself or related data.
    supply: Supply the table, and name its key column in `id`.
    measures: [consistency.*]
  - clause: 5.3.1
    title: credibility
    characteristic: true
    summary: Those who use the data have grounds to believe it.
    supply: Under `provenance`, name the `column` with each row's source and list the `trusted` sources.
    measures: [credibility.*]
  - clause: 5.3.1
    title: currentness
    characteristic: true
    summary: The data is recent enough for its use.
    supply: Give a date column its `max_age` under `columns`.
    measures: [currentness.*]
  - clause: 5.3.2
    title: accessibility
    characteristic: true
    summary: Those who need the data can get at it, with assistive technology if they use it.
    supply: Under `attestations`, declare a test of whether the intended users, with disabilities too, can reach the data.
  - clause: 5.3.2
    title: compliance
    characteristic: true
    summary: The data follows the laws, standards and conventions that govern it.
    supply: Write the requirements that govern the data as `rules`, and mark them `regulatory`.
    measures: [compliance.*]
  - clause: 5.3.2
    title: confidentiality
    characteristic: true
    summary: Only authorized people can read the data.
    supply: Supply the table, and declare under `attestations` who can read it.
    measures: [confidentiality.*]
  - clause: 5.3.2
    title: efficiency
    characteristic: true
    summary: Storing and processing the data takes no more resources than it should.
    supply: Supply the table.
    measures: [efficiency.*]
  - clause: 5.3.2
    title: precision
    characteristic: true
    summary: Values are recorded finely enough for their use.
    supply: Give the numeric columns their `decimals` under `columns`.
    measures: [precision.*]
  - clause: 5.3.2
    title: traceability
    characteristic: true
    summary: Access to the data and changes to it leave a trail.
    supply: Under `provenance`, name the `column` with each row's source.
    measures: [traceability.*]
  - clause: 5.3.2
    title: understandability
    characteristic: true
    summary: A reader can tell what the columns, codes and units mean.
    supply: Give each column a `description` under `columns`.
    measures: [understandability.*]
  - clause: 5.3.3
    title: availability
    characteristic: true
    summary: Authorized people and programs can retrieve the data when they need it.
    supply: Under `attestations`, declare the uptime or the share of successful requests of the system that holds the data.
  - clause: 5.3.3
    title: portability
    characteristic: true
    summary: The data can move to another system without losing quality.
    supply: Under `attestations`, declare a transfer to another system, with a comparison before and after.
  - clause: 5.3.3
    title: recoverability
    characteristic: true
    summary: The data survives a failure of the system that holds it.
    supply: Under `attestations`, declare the backup schedule and the result of the latest restore test.
