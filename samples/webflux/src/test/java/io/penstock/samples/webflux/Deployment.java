package io.penstock.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** An engine and a gateway, each started alone. Closing kills them, and checks what they logged. */
final class Deployment implements AutoCloseable {
  private final List<String> program;
  private final List<String> settings;
  private final List<Jvm> started = new ArrayList<>();
  private String address = "127.0.0.1:0";

  Jvm engine;
  Jvm gateway;
  Http http;

  Deployment(List<String> program, String... settings) throws IOException {
    this.program = program;
    this.settings = List.of(settings);
    try {
      startEngine();
      startGateway();
    } catch (IOException | RuntimeException | AssertionError e) {
      started.forEach(Jvm::close);
      throw e;
    }
  }

  /** Starts an engine at the address of the last one. */
  void startEngine() throws IOException {
    engine = start("engine");
    address = engine.awaitAddress();
  }

  void startGateway() throws IOException {
    gateway = start("gateway");
    http = new Http(gateway.awaitUrl());
  }

  private Jvm start(String role) throws IOException {
    List<String> args = new ArrayList<>(List.of(role, "--port=0", "--penstock.address=" + address));
    args.addAll(settings);
    Jvm jvm = new Jvm(program, args);
    started.add(jvm);
    return jvm;
  }

  @Override
  public void close() {
    started.forEach(Jvm::close);
    for (Jvm jvm : started) {
      assertThat(jvm.output()).doesNotContain(" ERROR ", "\tat ", "LEAK", "OutOfMemoryError");
    }
  }
}
