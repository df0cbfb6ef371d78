// Preloaded into Node programs that would otherwise listen on every interface.
// Giving listen a host would make it bind later than those programs expect.
const { Server } = require("node:net");
const bind = Server.prototype._listen2;
if (!bind) throw new Error("cannot keep this Node on loopback");
Server.prototype._listen2 = function (address, port, family, ...rest) {
  bind.call(this, "127.0.0.1", port, 4, ...rest);
  if (process.env.PORT_FILE) require("node:fs").writeFileSync(process.env.PORT_FILE, String(this.address().port));
};
