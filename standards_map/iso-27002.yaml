id: ISO/IEC 27002:2022
title: Information security controls
source: secondary
clauses:
  - clause: "5.12"
    title: classification of information
    summary: Information is graded by how much protection it needs.
  - clause: "5.33"
    title: protection of records
    summary: Records are kept safe from loss, tampering and unauthorized reading.
  - clause: "5.34"
    title: privacy and protection of PII
    summary: Personal data is handled as laws and contracts require.
    measures: [confidentiality.identifiers, identifiability.ratio]
  - clause: "8.11"
    title: data masking
    summary: Sensitive values are hidden or replaced where they are not needed.
    measures: [confidentiality.identifiers]
  - clause: "8.12"
    title: data leakage prevention
    summary: Sensitive data is kept from being disclosed. This is not about overlap of training and test sets.
  - clause: "8.13"
    title: information backup
    summary: Copies are made, and restoring them is tested.
  - clause: "8.16"
    title: monitoring activities
    summary: Systems are watched for unusual behaviour.
  - clause: "8.33"
    title: test information
    summary: Data used in tests is chosen with care and protected.
