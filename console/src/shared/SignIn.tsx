import { Button, Code, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { queries } from "../api/queries";
import { signIn } from "../api/session";

export function SignIn({ isProject }: { isProject: boolean }) {
  useDocumentTitle("Sign in · penstock");
  return (
    <main className="state sign-in">
      <Stack className="card" p={32} w={400}>
        <img src="/logo.svg" alt="" width={40} height={40} />
        <Title order={1}>{isProject ? "This address has been used" : "Sign in to penstock"}</Title>
        {isProject ? (
          <Text size="sm" c="dimmed">
            The address that <Code>penstock ui</Code> prints works once. Press Enter in its terminal
            for another, or start it again.
          </Text>
        ) : (
          <TokenForm />
        )}
      </Stack>
    </main>
  );
}

function TokenForm() {
  const [secret, setSecret] = useState("");
  const attempt = useMutation({
    async mutationFn() {
      if (!(await signIn(secret.trim())))
        throw new Error("This token is unknown, revoked or expired.");
      await queries.resetQueries();
    },
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        attempt.mutate();
      }}
    >
      <PasswordInput
        label="Token"
        description="The first one is in the file admin-token, in the server's data folder."
        size="sm"
        autoFocus
        value={secret}
        error={attempt.error?.message}
        onChange={(event) => setSecret(event.target.value)}
      />
      <Button type="submit" size="sm" mt="lg" fullWidth loading={attempt.isPending}>
        Sign in
      </Button>
    </form>
  );
}
