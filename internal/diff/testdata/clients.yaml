# As pairs.yaml, but compared for clients too. With "in: status" the field is status.x.
# "!" marks a change that breaks clients alone, and "!!" one that breaks objects.

# Required fields
- old: {type: object, required: [a], properties: {a: {type: string}}}
  new: {type: object, properties: {a: {type: string}}}
  want: "!required-removed"
- old: {type: array, items: {type: object, required: [a], properties: {a: {type: string}}}}
  new: {type: array, items: {type: object, properties: {a: {type: string}}}}
  in: status
  want: "!required-removed"
- old: {type: object, required: [a], properties: {a: {type: string}}}
  new: {type: object, properties: {a: {type: string, default: b}}}
  want: required-removed default-added
- old: {type: object, required: [a], properties: {a: {type: string}}}
  new: {type: object, properties: {a: {type: string}}, rules: [has(self.a)]}
  want: required-removed rule-added

# Enums
- {old: {type: string, enum: [a]}, new: {type: string, enum: [a, b]}, in: status, want: "!enum-value-added"}
- {old: {type: string, enum: [a]}, new: {type: string}, in: status, want: "!enum-removed"}
- {old: {type: string, enum: [a]}, new: {type: string, pattern: ^a$}, in: status, want: pattern-added enum-removed}
- {old: {type: string, enum: [a]}, new: {type: string, enum: [a, b]}, want: enum-value-added}
- {old: {type: string, enum: [a]}, new: {type: string, enum: [b]}, in: status, want: "!!enum-value-removed"}
- {old: {type: string, enum: [a, bb], maxLength: 1}, new: {type: string, enum: [a, c], maxLength: 1}, in: status, want: "!enum-value-removed"}

# Types
- {old: {type: integer}, new: {type: number}, want: "!type-changed"}
- {old: {type: string}, new: {x-kubernetes-int-or-string: true}, want: "!type-changed"}
- {old: {type: string}, new: {x-kubernetes-preserve-unknown-fields: true}, want: "!type-removed"}
- {old: {x-kubernetes-int-or-string: true, enum: [tcp]}, new: {type: string, enum: [tcp]}, want: type-changed}
- {old: {type: integer, format: int32}, new: {type: integer, format: int64}, want: "!format-changed"}
- old: {type: integer, format: int32, minimum: 0, maximum: 9}
  new: {type: integer, format: int64, minimum: 0, maximum: 9}
  want: format-changed
- {old: {type: string, format: date-time}, new: {type: string}, want: "!format-removed"}
- {old: {type: string, format: email}, new: {type: string}, want: format-removed}
- {old: {type: array, items: {type: string}}, new: {type: array, items: {type: string, nullable: true}}, want: "!nullable-added"}

# Transition rules
- {old: {type: string, rules: [self == oldSelf]}, new: {type: string}, want: "!rule-removed"}
- {old: {type: integer, rules: [self == oldSelf]}, new: {type: integer, rules: [self >= oldSelf]}, want: "!rule-changed"}
- {old: {type: string, rules: [self == oldSelf]}, new: {type: string, rules: [oldSelf == self]}, want: rule-changed}
- old: {type: string, x-kubernetes-validations: [{rule: "!oldSelf.hasValue() || self == oldSelf.value()", optionalOldSelf: true}]}
  new: {type: string}
  want: "!rule-removed"
- old: {type: object, required: [a], properties: {a: {type: string, rules: [self == oldSelf]}}}
  new: {type: object, required: [a], properties: {a: {type: string}}, rules: [self.a == oldSelf.a]}
  want: rule-added rule-removed
- old: {type: object, rules: [self == oldSelf], properties: {a: {type: string, rules: [self == oldSelf]}}}
  new: {type: object, rules: [self == oldSelf], properties: {a: {type: string}}}
  want: rule-removed

# Looser validation is no loss.
- {old: {type: integer, rules: [self > 0]}, new: {type: integer}, want: rule-removed}
- {old: {type: string, maxLength: 3}, new: {type: string, maxLength: 9}, in: status, want: max-length-raised}
