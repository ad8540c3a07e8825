id: ISO/IEC 23894:2023
title: Risk management for AI
source: primary
follows: ISO 31000:2018
clauses:
  - {clause: "6.3", title: "scope, context and criteria"}
  - {clause: 6.3.4, title: defining risk criteria}
  - {clause: 6.4.2, title: risk identification}
  - {clause: 6.4.3, title: risk analysis}
  - {clause: 6.4.4, title: risk evaluation}
  - {clause: 6.5.2, title: selection of risk treatment options}
  - {clause: 6.5.3, title: preparing and implementing risk treatment plans}
  - {clause: "6.6", title: monitoring and review}
  - {clause: "6.7", title: recording and reporting}
