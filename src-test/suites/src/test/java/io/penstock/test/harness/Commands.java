package io.penstock.test.harness;

import static io.penstock.test.harness.Payloads.text;

import java.io.IOException;
import java.util.List;

/** Runs short commands of the system. */
public final class Commands {
  private Commands() {}

  /** Returns the output of a command, which must succeed. */
  public static String run(List<String> command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output = text(process.getInputStream().readAllBytes());
      if (process.waitFor() != 0) {
        throw new IllegalStateException(String.join(" ", command) + " failed: " + output.strip());
      }
      return output;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("cannot run " + String.join(" ", command) + ": " + e, e);
    }
  }
}
