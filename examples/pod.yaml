# An App with a whole Kubernetes pod spec, for what the container form cannot say: probes, volumes, sidecars.
metadata:
  id: { project: demo, domain: dev, name: clock }
spec:
  profile:
    shortDescription: Tells the time
  pod:
    podSpec:
      containers:
        - name: app
          image: node:24-alpine
          command: [node, -e]
          args:
            - |
              require("node:http")
                .createServer((request, response) => response.end(new Date() + "\n"))
                .listen(process.env.PORT);
          ports:
            - containerPort: 8080
          env:
            - { name: TZ, value: Europe/Paris }
          resources:
            requests: { cpu: 0.25, memory: 64Mi }
          readinessProbe:
            httpGet: { path: / }
          volumeMounts:
            - { name: scratch, mountPath: /scratch }
      volumes:
        - { name: scratch, emptyDir: {} }
  autoscaling:
    replicas: { min: 0, max: 2 }
    scaledownPeriod: 5m
