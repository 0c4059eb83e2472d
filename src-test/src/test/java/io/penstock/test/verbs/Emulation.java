package io.penstock.test.verbs;

/** How to run a JVM on an emulated processor. */
public final class Emulation {
  /** Compiling and verifying cost more there than they save; the host's runs verify the classes. */
  public static final String JVM_OPTIONS =
      "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=5 -XX:+UseSerialGC -XX:-UsePerfData"
          + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

  private Emulation() {}
}
