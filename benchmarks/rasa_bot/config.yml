recipe: default.v1
assistant_id: peer
language: en
policies:
  - name: RulePolicy
