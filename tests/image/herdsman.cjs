// node herdsman.cjs FOLDER <PORTS: what the zigbee-herdsman there makes of each USB serial port.
const { readFileSync } = require("node:fs");

const folder = `${process.argv[2]}/node_modules/zigbee-herdsman/dist/adapter`;
const { findUsbAdapterBestMatch } = require(`${folder}/adapterDiscovery.js`);
const source = readFileSync(`${folder}/adapterDiscovery.js`, "utf8");

const matches = JSON.parse(readFileSync(0, "utf8")).map((port) => {
  const [adapter, [, , { options }]] = findUsbAdapterBestMatch(undefined, port, false);
  return { adapter, baudrate: options?.baudRate, rtscts: options?.rtscts };
});
const patterns = [...source.matchAll(/^ +pathRegex: (".*"),/gm)].map(([, it]) => JSON.parse(it));
console.log(JSON.stringify({ matches, patterns }));
