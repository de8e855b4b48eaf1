```yaml
fleets: []
```
