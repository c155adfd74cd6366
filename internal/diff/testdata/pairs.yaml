# Each pair gives the schema of spec.x before and after, and the changes to expect.
# A rule's name alone is compatible, "!" marks a break and "?" an undecided change.

# Types
- {old: {type: integer}, new: {type: number}, want: type-changed}
- {old: {type: number}, new: {type: integer}, want: "!type-changed"}
- {old: {type: number, multipleOf: 2}, new: {type: integer}, want: type-changed multiple-of-removed}
- {old: {type: integer}, new: {x-kubernetes-int-or-string: true}, want: type-changed}
- {old: {x-kubernetes-int-or-string: true, enum: [tcp, udp]}, new: {type: string, enum: [udp, tcp]}, want: type-changed}
- {old: {x-kubernetes-int-or-string: true}, new: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}, want: any-of-added}
- {old: {type: string, maxLength: 3}, new: {type: array, items: {type: string}}, want: "!type-changed"}
- {old: {type: string}, new: {x-kubernetes-preserve-unknown-fields: true}, want: type-removed}
- {old: {x-kubernetes-preserve-unknown-fields: true}, new: {type: object, x-kubernetes-preserve-unknown-fields: true}, want: "!type-added"}
- {old: {type: string, description: a, title: b, example: c}, new: {description: d, type: string}, want: ""}

# Nulls
- {old: {type: string, nullable: true}, new: {type: string}, want: "!nullable-removed"}
- {old: {type: string}, new: {type: string, nullable: true}, want: "!nullable-added"}
- {old: {type: array, items: {type: string}}, new: {type: array, items: {type: string, nullable: true}}, want: nullable-added}
- {old: {type: array, items: {type: string, nullable: true}}, new: {type: array, items: {type: string}}, want: "!nullable-removed"}
- {old: {type: string, nullable: true, enum: [a]}, new: {type: string, enum: [a]}, want: nullable-removed}
- {old: {type: string, nullable: true, pattern: ^a$}, new: {type: string, nullable: true, enum: [a]}, want: "!null-changed enum-added pattern-removed"}
- old: {type: object, required: [a], properties: {a: {type: string}}}
  new: {type: object, required: [a], properties: {a: {type: string, nullable: true}}}
  want: nullable-added

# Numbers
- {old: {type: integer, minimum: 1}, new: {type: integer, minimum: 0, exclusiveMinimum: true}, want: minimum-lowered}
- {old: {type: number, minimum: 1}, new: {type: number, minimum: 1, exclusiveMinimum: true}, want: "!minimum-changed"}
- {old: {type: number, maximum: 10, exclusiveMaximum: true}, new: {type: number, maximum: 9}, want: "!maximum-lowered"}
- {old: {type: number, maximum: 0.75}, new: {type: number, maximum: 0.7}, want: "!maximum-lowered"}
- {old: {type: integer, multipleOf: 5, maximum: 14}, new: {type: integer, multipleOf: 5, maximum: 10}, want: maximum-lowered}
- {old: {type: integer, multipleOf: 4}, new: {type: integer, multipleOf: 2}, want: multiple-of-changed}
- {old: {type: integer, multipleOf: 2}, new: {type: integer, multipleOf: 4}, want: "!multiple-of-changed"}
- {old: {type: integer}, new: {type: integer, multipleOf: 1}, want: multiple-of-added}
- {old: {type: number, multipleOf: 0.5}, new: {type: number, multipleOf: 0.25}, want: multiple-of-changed}
- {old: {type: number, multipleOf: 0.1}, new: {type: number, multipleOf: 0.5}, want: "!multiple-of-changed"}
- {old: {type: integer, minimum: 1, maximum: 3}, new: {type: integer, enum: [3, 2, 1]}, want: enum-added minimum-removed maximum-removed}
- {old: {type: integer, enum: [2, 4]}, new: {type: integer, multipleOf: 2, maximum: 4}, want: maximum-added multiple-of-added enum-removed}
- {old: {type: integer, minimum: 0, maximum: 65535}, new: {type: integer, format: int32, minimum: 0, maximum: 65535}, want: format-added}
- {old: {type: integer, format: int64}, new: {type: integer, format: int32}, want: "!format-changed", since: "1.36"}
- {old: {type: integer, format: int32}, new: {type: integer, format: int64}, want: format-changed}

# Strings
- {old: {type: string, pattern: '^[a-z]{1,8}$'}, new: {type: string, pattern: '^[a-z]{1,8}$', minLength: 1, maxLength: 8}, want: min-length-added max-length-added}
- {old: {type: string, pattern: '^[a-z]+$', maxLength: 8}, new: {type: string, pattern: '^[a-z]{1,8}$'}, want: pattern-changed max-length-removed}
- {old: {type: string, pattern: '^[a-z]+$', maxLength: 9}, new: {type: string, pattern: '^[a-z]{1,8}$', maxLength: 9}, want: "!pattern-changed"}
- {old: {type: string, pattern: '^(ab)+$', maxLength: 7}, new: {type: string, pattern: '^(ab)+$', maxLength: 6}, want: max-length-lowered}
- {old: {type: string, pattern: '^(on|off)$'}, new: {type: string, enum: ["on", "off"]}, want: enum-added pattern-removed}
- {old: {type: string, pattern: '[a-z]+'}, new: {type: string, pattern: '^[a-z]+$'}, want: "!pattern-changed"}
- {old: {type: string, pattern: '^\d+$'}, new: {type: string, pattern: '^[0-9][0-9]*$'}, want: pattern-changed}
- {old: {type: string, pattern: '^[ab]*a[ab]{30}$'}, new: {type: string, pattern: 'a[ab]{30}$'}, want: "?pattern-changed"}
- {old: {type: string, maxLength: 262144}, new: {type: string, maxLength: 131072}, want: "!max-length-lowered"}
- {old: {type: string}, new: {type: string, minLength: 0}, want: min-length-added}
- {old: {type: string, enum: [é]}, new: {type: string, enum: [é], maxLength: 1}, want: max-length-added}
- {old: {type: string}, new: {type: string, enum: [example, a, b]}, want: "!enum-added"}

# Formats
- {old: {type: string, format: date-time}, new: {type: string}, want: format-removed}
- {old: {type: string, format: date-time}, new: {type: string, format: datetime, minLength: 1}, want: format-changed min-length-added}
- {old: {type: string, format: date}, new: {type: string, format: date-time}, want: "!format-changed"}
- {old: {type: string, format: date}, new: {type: string, format: date, maxLength: 10}, want: max-length-added}
- {old: {type: string, format: uuid4}, new: {type: string, format: uuid}, want: format-changed}
- {old: {type: string, format: uuid}, new: {type: string, format: uuid4}, want: "!format-changed"}
- {old: {type: string}, new: {type: string, format: colour}, want: format-added}
- {old: {type: string}, new: {type: string, format: password}, want: format-added}
- {old: {type: string, enum: [192.0.2.1]}, new: {type: string, enum: [192.0.2.1], format: ipv4}, want: format-added}
- {old: {type: string, pattern: '^\d{4}-\d\d-\d\d$'}, new: {type: string, pattern: '^\d{4}-\d\d-\d\d$', format: date}, want: "!format-added"}
- {old: {type: string, format: email}, new: {type: string, format: email, maxLength: 64}, want: "!max-length-added"}
- {old: {type: string, format: hostname}, new: {type: string, format: hostname, maxLength: 63}, want: "!max-length-added"}
- {old: {type: string, format: uri}, new: {type: string, format: uri, pattern: '^https://'}, want: "!pattern-added"}
- {old: {type: string, format: uri}, new: {type: string, format: uri, maxLength: 2048}, want: "!max-length-added"}
- {old: {type: string, format: byte}, new: {type: string, format: byte, maxLength: 1024}, want: "!max-length-added"}
- {old: {type: string, format: ipv4}, new: {type: string, anyOf: [{format: ipv6}, {format: ipv4}]}, want: any-of-added format-removed}

# Defaults
- {old: {type: string}, new: {type: string, default: a}, want: "!default-added"}
- {old: {type: string, default: a}, new: {type: string}, want: "!default-removed"}
- old: {type: object, required: [a], properties: {a: {type: string}}}
  new: {type: object, properties: {a: {type: string, default: z}}}
  want: required-removed default-added
- old: {type: object, properties: {a: {type: string}}}
  new: {type: object, required: [b], properties: {a: {type: string}, b: {type: string, default: z}}}
  want: required-added field-added-with-default
- old: {type: object, maxProperties: 1, properties: {a: {type: string}}}
  new: {type: object, maxProperties: 1, properties: {a: {type: string}, b: {type: string, default: z}}}
  want: "!max-properties-affected field-added-with-default"
- old: {type: object, default: {}, properties: {a: {type: integer, default: 1}}}
  new: {type: object, default: {a: 1}, properties: {a: {type: integer, default: 1}}}
  want: default-changed
- old: {type: object, default: {a: 1}, properties: {a: {type: integer}}}
  new: {type: object, default: {a: 1, b: 2}, properties: {a: {type: integer}, b: {type: integer}}}
  want: default-changed field-added
- {old: {type: array, items: {type: string, default: a}}, new: {type: array, items: {type: string, default: b}}, want: "!default-changed"}
- {old: {type: object, additionalProperties: {type: string}}, new: {type: object, additionalProperties: {type: string, default: a}}, want: "!null-changed"}
- old: {type: object, default: {a: null}, properties: {a: {x-kubernetes-preserve-unknown-fields: true}}}
  new: {type: object, properties: {a: {x-kubernetes-preserve-unknown-fields: true}}}
  want: "!default-removed"

# Fields and maps
- old: {type: object, properties: {a: {type: string}}}
  new: {type: object, required: [b], properties: {a: {type: string}, b: {type: string}}}
  want: "!required-added"
- old: {type: object, minProperties: 1, properties: {a: {type: string}}}
  new: {type: object, required: [a], maxProperties: 1, properties: {a: {type: string}}}
  want: max-properties-added required-added min-properties-removed
- {old: {type: object}, new: {type: object, x-kubernetes-preserve-unknown-fields: true}, want: unknown-fields-preserved}
- {old: {type: object, properties: {a: {type: string}}}, new: {type: object, additionalProperties: {type: string}}, want: field-added}
- {old: {type: object, properties: {a: {type: integer}}}, new: {type: object, additionalProperties: {type: string}}, want: "!type-changed field-added"}
- {old: {type: object, additionalProperties: {type: string}}, new: {type: object, properties: {a: {type: string}}}, want: "!field-removed"}
- {old: {type: object, additionalProperties: {type: string}}, new: {type: object, additionalProperties: {type: string}, maxProperties: 64}, want: "!max-properties-added"}
- {old: {type: object, x-kubernetes-preserve-unknown-fields: true}, new: {type: object, additionalProperties: true}, want: "!unknown-fields-pruned"}
- old: {type: object, x-kubernetes-preserve-unknown-fields: true}
  new: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {nullable: true, x-kubernetes-preserve-unknown-fields: true}}}
  want: field-declared
- old: {type: object, required: [a], properties: {a: {type: string}}}
  new: {type: object, x-kubernetes-preserve-unknown-fields: true}
  want: required-removed field-undeclared unknown-fields-preserved
- {old: {type: object}, new: {type: object, x-kubernetes-map-type: atomic}, want: map-type-changed}
- old: {type: object, x-kubernetes-preserve-unknown-fields: true}
  new: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}
  want: "!embedded-resource-added"
- old: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: string}}}
  new: {type: object, properties: {spec: {type: string}}}
  want: "!embedded-resource-removed"
- old: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}
  new: {type: object, x-kubernetes-preserve-unknown-fields: true}
  want: "!embedded-resource-removed"
- old: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: string}}}
  new: {type: object, x-kubernetes-embedded-resource: true, required: [kind], properties: {kind: {type: string}, spec: {type: string, minLength: 1}}}
  want: "!min-length-added required-added"

# Lists
- {old: {type: array, items: {type: string}}, new: {type: array, items: {type: string}, x-kubernetes-list-type: atomic}, want: ""}
- {old: {type: array, items: {type: string}, x-kubernetes-list-type: set}, new: {type: array, items: {type: string}}, want: "?list-type-changed"}
- {old: {type: array, maxItems: 1, items: {type: string}}, new: {type: array, maxItems: 1, items: {type: string}, x-kubernetes-list-type: set}, want: list-type-changed}
- {old: {type: array, items: {type: string}}, new: {type: array, minItems: 1, items: {type: string}}, want: "!min-items-added"}
- {old: {type: array, maxItems: 0, items: {type: string}}, new: {type: array, maxItems: 0, items: {type: integer}}, want: type-changed}
- old: {type: array, x-kubernetes-list-type: set, items: {type: string, enum: [a, b]}}
  new: {type: array, x-kubernetes-list-type: set, items: {type: string, enum: [a, b]}, maxItems: 2}
  want: max-items-added
- old: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: '^[a-z]{2}$'}}
  new: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: '^[a-z]{2}$'}, maxItems: 500}
  want: "!max-items-added"
- old: {type: array, items: &port {type: object, required: [a, b], properties: {a: {type: string}, b: {type: integer}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  new: {type: array, items: *port, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b, a]}
  want: list-type-changed
- old: {type: array, items: *port, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]}
  new: {type: array, items: *port, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b, a]}
  want: ""
- old: {type: array, items: *port, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]}
  new: {type: array, items: *port, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], maxItems: 20}
  want: "!max-items-added !list-type-changed"
- old: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: '^[A-Z]+$'}}
  new: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: '^[A-Z]+$'}, maxItems: 5000}
  want: "!max-items-added"

# Junctors
- old: {type: object, properties: &ab {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}
  new: {type: object, properties: *ab, oneOf: [{required: [b]}, {required: [a]}]}
  want: ""
- old: {type: object, properties: *ab, oneOf: [{required: [a]}, {required: [b]}]}
  new: {type: object, properties: *ab, anyOf: [{required: [b]}, {required: [a]}], not: {required: [a, b]}}
  want: any-of-added not-added one-of-removed
- old: {type: object, properties: *ab, anyOf: [{required: [a]}, {required: [b]}]}
  new: {type: object, properties: *ab, oneOf: [{required: [a]}, {required: [b]}]}
  want: "!one-of-added any-of-removed"
- old: {type: object, properties: *ab, oneOf: [{required: [a]}, {required: [b]}]}
  new: {type: object, properties: {<<: *ab, c: {type: string}}, oneOf: [{required: [a]}, {required: [b]}, {required: [c]}]}
  want: one-of-changed field-added
- old: {type: object, properties: *ab, oneOf: [{required: [a]}, {required: [b]}]}
  new: {type: object, properties: {<<: *ab, c: {type: string, default: z}}, oneOf: [{required: [a]}, {required: [b]}, {required: [c]}]}
  want: "!one-of-changed field-added-with-default"
- {old: {type: integer, allOf: [{minimum: 1}, {maximum: 5}]}, new: {type: integer, minimum: 1, maximum: 5}, want: minimum-added maximum-added all-of-removed}
- {old: {type: integer, minimum: 0}, new: {type: integer, anyOf: [{maximum: 5}, {minimum: 7}]}, want: "!any-of-added minimum-removed"}
- old: {type: object, properties: {a: {type: integer}}, allOf: [{properties: {a: {maximum: 5}}}]}
  new: {type: object, properties: {a: {type: integer, maximum: 5}}}
  want: all-of-removed maximum-added

# Rules
- {old: {type: integer, rules: [self > 5]}, new: {type: integer, rules: [0 < self]}, want: rule-changed}
- {old: {type: integer, rules: [self > 0]}, new: {type: integer, rules: [self > 0 && self != 1234567]}, want: "!rule-changed"}
- {old: {type: integer, minimum: 1, multipleOf: 4}, new: {type: integer, rules: [self > 0, self % 2 == 0]}, want: minimum-removed multiple-of-removed rule-added rule-added}
- {old: {type: integer}, new: {type: integer, rules: [self * 2 != 84]}, want: "!rule-added"}
- {old: {type: string, rules: ["size(self) <= 63 && self.startsWith('a')"]}, new: {type: string, maxLength: 63, pattern: ^a}, want: max-length-added pattern-added rule-removed}
- {old: {type: string, enum: [a, b]}, new: {type: string, enum: [a, b], rules: ["self.lowerAscii() == self"]}, want: rule-added}
- {old: {type: string, maxLength: 20}, new: {type: string, maxLength: 20, rules: ["self.lowerAscii() == self"]}, want: "!rule-added"}
- {old: {type: string, maxLength: 20}, new: {type: string, maxLength: 20, rules: ["self.split('/').size() < 3"]}, want: "!rule-added"}
- {old: {type: string, format: duration}, new: {type: string, format: duration, rules: ["self <= duration('24h')"]}, want: "!rule-added"}
- {old: {type: string, maxLength: 20, rules: [isQuantity(self)]}, new: {type: string, maxLength: 20, rules: ["self == '' || isQuantity(self)"]}, want: rule-changed}
- {old: {type: integer}, new: {type: integer, rules: [self - self == 0]}, want: "?rule-added"}
- old: {type: array, maxItems: 9, items: &word {type: string, maxLength: 9}, rules: ["self.all(x, self.exists_one(y, x == y))"]}
  new: {type: array, maxItems: 9, items: *word, rules: ["self.all(item,   self.exists_one(other, item==other))"]}
  want: ""
- old: {type: array, maxItems: 9, items: *word}
  new: {type: array, maxItems: 9, items: *word, rules: ["self.all(x, self.exists_one(y, x == y))", "self.exists(x, x == 'a')", self.isSorted()]}
  want: "!rule-added !rule-added !rule-added"
- old: {type: object, maxProperties: 9, additionalProperties: *word}
  new: {type: object, maxProperties: 9, additionalProperties: *word, rules: ["self.all(k, !k.startsWith('x-'))", "!('a' in self)"]}
  want: "!rule-added !rule-added"
- old: {type: object, required: [min, max], properties: &range {min: {type: integer}, max: {type: integer}}, rules: [self.min < self.max]}
  new: {type: object, required: [min, max], properties: *range, rules: [self.max >= self.min]}
  want: rule-changed
- old: {type: object, properties: *range, rules: ["!has(self.min) || !has(self.max) || self.min <= self.max"]}
  new: {type: object, properties: *range, rules: ["!has(self.min) || !has(self.max) || self.min < self.max"]}
  want: "!rule-changed"
- old: {type: object, required: [min, max], properties: &apart {min: {type: integer, maximum: 5}, max: {type: integer, minimum: 10}}}
  new: {type: object, required: [min, max], properties: *apart, rules: [self.min <= self.max]}
  want: "?rule-added"
- old: {type: object, properties: *ab}
  new: {type: object, properties: {<<: *ab, c: {type: string}}, rules: ["!has(self.c) || self.c.size() < self.a.size()", "self.?c.orValue('x') != ''"]}
  want: rule-added rule-added field-added
- old: {type: object, properties: *ab, rules: ["(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) == 1"]}
  new: {type: object, properties: {<<: *ab, c: {type: string}}, rules: ["[has(self.a), has(self.b), has(self.c)].filter(x, x == true).size() == 1"]}
  want: rule-changed field-added
- old: {type: object, properties: *ab, rules: ["has(self.a) != has(self.b)"]}
  new: {type: object, properties: *ab, oneOf: [{required: [a]}, {required: [b]}]}
  want: one-of-added rule-removed
- old: {type: object, properties: *ab}
  new: {type: object, properties: *ab, rules: ["self.a != 'x'"]}
  want: "!rule-added"
- old: {type: object, required: [min, max], properties: {<<: *range, a: {type: string}}, rules: [self.min + 10 < self.max]}
  new: {type: object, required: [min, max], properties: {<<: *range, a: {type: string, minLength: 1}}, rules: [self.min + 10 < self.max]}
  want: "!min-length-added"
- {old: {type: string, format: duration, rules: ["self >= duration('1m')"]}, new: {type: string, format: duration, rules: ["duration('1s') < self"]}, want: rule-changed}
- old: {type: object, required: [min, max], properties: *range, rules: [self.min + self.max <= 100]}
  new: {type: object, required: [min, max], properties: *range, rules: [self.min + self.max <= 200, self.min + self.max < 100]}
  want: "!rule-changed rule-added"
- old: {type: object, properties: {a: *word}, rules: ["!has(self.a) || isIP(self.a)"]}
  new: {type: object, properties: {a: {<<: *word, rules: [isIP(self)]}}}
  want: rule-removed rule-added
- old: {type: object, required: [a, b], properties: {a: *word, b: {type: string, maxLength: 20}, c: {type: integer}}, rules: ["self.b == 'x-' + self.a"]}
  new: {type: object, required: [a, b], properties: {a: *word, b: {type: string, maxLength: 20}, c: {type: integer, maximum: 5}}, rules: ["self.b == 'x-' + self.a"]}
  want: "!maximum-added"
- old: {type: object, required: [a], properties: &bytes {a: {type: string, format: byte}}}
  new: {type: object, required: [a], properties: *bytes, rules: [has(self.a)]}
  want: "!rule-added"
- old: {type: array, maxItems: 2, x-kubernetes-list-type: set, items: {type: integer}, rules: ["self == [1, 2]"]}
  new: {type: array, maxItems: 2, x-kubernetes-list-type: set, items: {type: integer}, rules: ["[1, 2] == self"]}
  want: "!rule-changed"
- old: {type: object, properties: {p: {type: object, default: {a: x}, properties: {a: *word}}}, allOf: [{properties: {p: {maxProperties: 1}}}]}
  new: {type: object, properties: {p: {type: object, default: {a: x, b: x}, properties: {a: *word, b: *word}}}, allOf: [{properties: {p: {maxProperties: 1}}}]}
  want: "!default-changed field-added"

# Updates
- old: {type: array, maxItems: 1, items: &fixed {<<: *port, rules: [self == oldSelf]}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  new: {type: array, maxItems: 1, items: *fixed, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b]}
  want: "?list-type-changed"
- {old: {type: string}, new: {type: string, rules: [self == oldSelf]}, want: "!rule-added"}
- {old: {type: string, rules: [self == oldSelf]}, new: {type: string, rules: [oldSelf == self]}, want: rule-changed}
- {old: {type: integer, rules: [self == oldSelf]}, new: {type: integer, rules: [self >= oldSelf]}, want: rule-changed}
- {old: {type: integer, rules: [self >= oldSelf]}, new: {type: integer, rules: [self == oldSelf]}, want: "!rule-changed"}
- {old: {type: object, properties: *ab}, new: {type: object, properties: *ab, rules: [self == oldSelf, "!has(oldSelf.a) || has(self.a)"]}, want: "!rule-added !rule-added"}
- old: {type: object, properties: *ab, rules: [self == oldSelf]}
  new: {type: object, properties: {<<: *ab, c: {type: string, default: z}}, rules: [self == oldSelf]}
  want: field-added-with-default
- old: {type: object, properties: *ab, rules: [self == oldSelf]}
  new: {type: object, properties: {<<: *ab, a: {type: string, rules: [self == oldSelf]}}}
  want: rule-removed rule-added
- old: {type: object, required: [a], properties: {<<: *ab, a: {type: string, rules: [self == oldSelf]}}}
  new: {type: object, required: [a], properties: *ab, rules: [self.a == oldSelf.a]}
  want: rule-added rule-removed
- old: {type: array, maxItems: 9, items: *port, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  new: {type: array, maxItems: 9, items: {<<: *port, rules: [self.b >= oldSelf.b]}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  want: "!rule-added"
- old: {type: integer}
  new: {type: integer, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self < 5", optionalOldSelf: true}]}
  want: "!rule-added"
- old: {type: integer, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self < 5", optionalOldSelf: true}]}
  new: {type: integer, maximum: 4}
  want: "?maximum-added rule-removed"
- old: {type: object, properties: {<<: *ab, l: {type: array, maxItems: 9, items: *word}}, rules: ["!has(oldSelf.a) || self == oldSelf"]}
  new: {type: object, properties: {<<: *ab, l: {type: array, maxItems: 9, items: *word}}, rules: ["!has(oldSelf.a) || has(self.l) == has(oldSelf.l) && (!has(self.l) || self.l == oldSelf.l)"]}
  want: rule-changed
- old: {type: array, maxItems: 9, items: {type: object, properties: {a: *word}}}
  new: {type: array, maxItems: 9, items: {type: object, properties: {a: *word, b: *word}}, rules: ["self.all(x, !has(x.b) || self.exists_one(y, has(y.b) && x.b == y.b))"]}
  want: rule-added field-added

# A parent without a type can hold no rule, so none is looked for there.
- old: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer, maximum: 9}}}
  new: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer, maximum: 9, rules: [self % 2 < 2]}}}
  want: "?rule-added"
- old: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: boolean}}}
  new: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: boolean, not: {}, rules: [self != oldSelf]}}}
  want: "!not-added ?rule-added"

# What older releases store
- old: {type: object, required: [asn], properties: {asn: &asn {type: integer, format: int32, maximum: 4294967295}, password: {type: string}}}
  new: {type: object, required: [asn], properties: {asn: {type: integer, format: int64, maximum: 4294967295}}}
  want: "!field-removed format-changed"
- old: {type: object, required: [asn], properties: {asn: *asn, a: {type: string, maxLength: 3}}}
  new: {type: object, required: [asn], properties: {asn: *asn, a: {type: string, maxLength: 4}}}
  want: max-length-raised
- {old: {type: integer, format: int32}, new: {type: integer, format: int32, maximum: 2147483647}, want: "!maximum-added"}
- {old: {type: integer, format: int32, minimum: 1}, new: {type: integer, format: int32, minimum: 0}, want: minimum-lowered}
- {old: {type: string, format: k8s-short-name}, new: {type: string, format: k8s-short-name, maxLength: 63}, want: "!max-length-added"}

# A required field without a value proves nothing
- old: {type: object, required: [a], properties: {a: &none {type: integer, minimum: 2, maximum: 1}, b: {type: string}}}
  new: {type: object, required: [a], properties: {a: *none}}
  want: "?field-removed"
- old: {type: object, required: [a], properties: {a: *none}}
  new: {type: object, required: [a], properties: {a: {type: integer, minimum: 2, maximum: 3}}}
  want: maximum-raised

# Server-side apply
- {old: {type: object, additionalProperties: {type: string}}, new: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}, want: "?map-type-changed"}
- {old: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}, new: {type: object, additionalProperties: {type: string}}, want: map-type-changed}
- old: {type: array, items: {type: array, items: {type: string}, x-kubernetes-list-type: set}}
  new: {type: array, items: {type: array, items: {type: string}}}
  want: list-type-changed

# Strings that a rule computes
- old: {type: string, maxLength: 99, rules: ["url(self).getScheme() == 'https'"]}
  new: {type: string, maxLength: 99, rules: ["url(self).getScheme() in ['oci', 'https']"]}
  want: rule-changed
- old: {type: string, maxLength: 99, rules: ["url(self).getScheme() in ['oci', 'https']"]}
  new: {type: string, maxLength: 99, rules: ["url(self).getScheme() == 'https'"]}
  want: "!rule-changed"
- old: {type: string, maxLength: 99, rules: ["isURL(self) && url(self).getScheme() == 'https'"]}
  new: {type: string, maxLength: 99, rules: ["isURL(self) && url(self.lowerAscii()).getScheme() in ['http', 'https']"]}
  want: rule-changed
- old: {type: string, maxLength: 99, rules: ["url(self.lowerAscii()).getScheme() == 'https'"]}
  new: {type: string, maxLength: 99, rules: ["url(self).getScheme() == 'https' || url(self).getScheme() == 'http'"]}
  want: rule-changed
- old: {type: object, properties: &link {u: {type: string, maxLength: 99}}, rules: ["!has(self.u) || url(self.u.lowerAscii()).getScheme() in ['https', 'ssh', 's3']"]}
  new: {type: object, properties: *link, rules: ["!has(self.u) || url(self.u.lowerAscii()).getScheme() in ['https', 'ssh']"]}
  want: "!rule-changed"
- old: {type: object, properties: *link, rules: ["url(self.u).getHostname().endsWith('.example.com')"]}
  new: {type: object, properties: *link, rules: ["url(self.u).getHostname() != 'localhost'", "url(self.u).getHostname() != 'a.example.com'"]}
  want: "!rule-changed rule-added"
- {old: {type: string, maxLength: 9, rules: ["self.lowerAscii() == 'tcp'"]}, new: {type: string, maxLength: 9, rules: ["self.lowerAscii() in ['tcp', 'udp']"]}, want: rule-changed}
- {old: {type: string, maxLength: 9, rules: ["self.lowerAscii() in ['tcp', 'udp']"]}, new: {type: string, maxLength: 9, rules: ["self.lowerAscii() == 'tcp'"]}, want: "!rule-changed"}
- {old: {type: string, maxLength: 9, rules: ["self.lowerAscii() == 'tcp'"]}, new: {type: string, maxLength: 9, rules: ["self in ['tcp', 'TCP']"]}, want: "!rule-changed"}
- {old: {type: string, maxLength: 9, rules: ["self == 'Tcp'"]}, new: {type: string, maxLength: 9, rules: ["self.upperAscii().startsWith('TC')"]}, want: rule-changed}

# Keys of maps, and counts of items
- old: {type: object, maxProperties: 9, additionalProperties: *word, rules: ["self.all(k, k in ['a', 'b'])"]}
  new: {type: object, maxProperties: 9, additionalProperties: *word, rules: ["self.all(k, size(k) < 5)", "!('c' in self)"]}
  want: rule-added rule-changed
- old: {type: array, maxItems: 9, items: *word, rules: ["self.filter(x, x.startsWith('a')).size() <= 1"]}
  new: {type: array, maxItems: 9, items: *word, rules: ["self.filter(x, x == 'ab').size() <= 2", "self.filter(x, x.contains('a')).size() <= 2"]}
  want: "!rule-changed rule-added"

# Rules against duplicates, and list types
- old: {type: array, maxItems: 9, items: *word, rules: ["self.all(x, self.exists_one(y, x == y))"]}
  new: {type: array, maxItems: 9, items: *word, x-kubernetes-list-type: set}
  want: list-type-changed rule-removed
- old: {type: array, maxItems: 9, items: *word, x-kubernetes-list-type: set}
  new: {type: array, maxItems: 9, items: *word, x-kubernetes-list-type: set, rules: ["self.all(a, self.filter(b, b == a).size() <= 1)"]}
  want: rule-added
- old: {type: array, maxItems: 9, items: &span {type: string, maxLength: 9, format: duration, enum: [1h, 60m]}, x-kubernetes-list-type: set}
  new: {type: array, maxItems: 9, items: *span, x-kubernetes-list-type: set, rules: ["self.all(x, self.exists_one(y, x == y))"]}
  want: "!rule-added"
- old: {type: array, maxItems: 9, items: &entry {type: object, required: [a, b], properties: {a: *word, b: {type: integer}}}, rules: ["self.all(x, self.exists_one(y, y.a == x.a))"]}
  new: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  want: list-type-changed rule-removed
- old: {type: array, maxItems: 9, items: *entry, rules: ["self.all(x, self.exists_one(y, x.a == y.a && x.b == y.b))"]}
  new: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b, a]}
  want: list-type-changed rule-removed
- old: {type: array, maxItems: 9, items: *entry, rules: ["self.all(x, self.exists_one(y, x.a == y.a && x.b == y.b))"]}
  new: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  want: "!list-type-changed rule-removed"
- old: {type: array, maxItems: 9, items: *entry, rules: ["self.all(x, !has(x.a) || self.exists_one(y, has(y.a) && x.a == y.a))"]}
  new: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
  want: list-type-changed rule-removed
- old: {type: object, properties: {l: {type: array, maxItems: 9, items: *entry}}, rules: ["!has(self.l) || self.l.all(x, self.l.filter(y, x.a == y.a).size() == 1)"]}
  new: {type: object, properties: {l: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}}}
  want: rule-removed list-type-changed

# Only an atomic list compares the order of its items.
- old: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], rules: [self == oldSelf]}
  new: {type: array, maxItems: 9, items: *entry, rules: [self == oldSelf]}
  want: "!rule-affected ?list-type-changed"
- old: {type: object, properties: {l: {type: array, maxItems: 9, items: *word, x-kubernetes-list-type: set}}, rules: [self == oldSelf]}
  new: {type: object, properties: {l: {type: array, maxItems: 9, items: *word}}, rules: [self == oldSelf]}
  want: "!rule-affected ?list-type-changed"
- old: {type: array, maxItems: 1, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], rules: [self == oldSelf]}
  new: {type: array, maxItems: 1, items: *entry, rules: [self == oldSelf]}
  want: "?list-type-changed"
- old: {type: array, maxItems: 9, items: *entry, rules: [self == oldSelf, "self.all(x, self.exists_one(y, x.a == y.a))"]}
  new: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], rules: [self == oldSelf]}
  want: list-type-changed rule-removed
- old: {type: object, required: [l], properties: {l: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}}, rules: [self.l == oldSelf.l]}
  new: {type: object, required: [l], properties: {l: {type: array, maxItems: 9, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]}}, rules: [self.l == oldSelf.l]}
  want: list-type-changed
- old: {type: array, maxItems: 9, items: &scoped {type: object, required: [namespace], properties: {namespace: *word}}, rules: [self == oldSelf, "self.all(x, self.exists_one(y, x.__namespace__ == y.__namespace__))"]}
  new: {type: array, maxItems: 9, items: *scoped, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [namespace], rules: [self == oldSelf]}
  want: "!rule-affected list-type-changed rule-removed"
