document.body.append("Flyte Apps");
