# Acts as a team's own OpenStack user, by an application credential.
# A host that is neither public nor the default cloud's needs the chart value openstack.allowedHosts.
apiVersion: v1
kind: Secret
metadata:
  name: team-cloud
stringData:
  clouds.yaml: |
    clouds:
      production:
        auth_type: v3applicationcredential
        region_name: RegionOne
        auth:
          auth_url: https://keystone.example.invalid:5000
          application_credential_id: replace-me
          application_credential_secret: replace-me
---
apiVersion: kupenstack.io/v1alpha1
kind: KeyPair
metadata:
  name: deploy
spec:
  cloudCredentialsRef:
    secretName: team-cloud
    cloudName: production
