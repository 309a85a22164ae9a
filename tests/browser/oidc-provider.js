/** A real OpenID Connect provider on loopback: `node oidc-provider.js PORT CALLBACK`. */
import Provider from "oidc-provider";

const [port, callback] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "segjury", client_secret: "a test secret", redirect_uris: [callback] }],
  pkce: { required: () => true },
  claims: { profile: ["name", "preferred_username"], email: ["email", "email_verified"] },
  findAccount: (_, login) => ({
    accountId: login,
    claims: () => ({
      sub: login,
      name: `Reader ${login}`,
      preferred_username: login,
      email: `${login}@example.org`,
      email_verified: true,
    }),
  }),
});

// Its built-in pages would fetch a font from the internet.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === "string") context.body = context.body.replace(/@import.*/g, "");
});
provider.listen(Number(port), "127.0.0.1", () => console.log("listening"));
