# An App, in the shape of its protobuf JSON. `flyte-apps dev` runs the command on this machine;
# on Kubernetes it runs in the image.
metadata:
  id: { project: demo, domain: dev, name: hello }
spec:
  profile:
    shortDescription: Answers every request with a greeting
  container:
    image: node:24-alpine
    command: [node, -e]
    args:
      - |
        require("node:http")
          .createServer((request, response) => {
            console.log(request.method, request.url);
            response.end(process.env.GREETING + "\n");
          })
          .listen(process.env.PORT, () => console.log("listening"));
    env:
      - { key: GREETING, value: Hello from flyte-apps }
  autoscaling:
    replicas: { min: 1, max: 3 }
