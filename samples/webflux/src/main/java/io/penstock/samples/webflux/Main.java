package io.penstock.samples.webflux;

import io.penstock.samples.webflux.engine.EngineApplication;
import io.penstock.samples.webflux.gateway.GatewayApplication;
import java.io.IOException;
import org.springframework.boot.SpringApplication;

/** The entry point of the jar. */
public final class Main {
  private Main() {}

  /** Runs what the command line asks for; see {@code --help}. */
  public static void main(String[] args) throws IOException {
    CommandLine command;
    try {
      command = CommandLine.parse(args);
    } catch (IllegalArgumentException e) {
      System.err.println("penstock webflux: " + e.getMessage());
      System.err.print(CommandLine.USAGE);
      System.exit(2);
      return;
    }
    String[] settings = command.settings().toArray(String[]::new);
    switch (command.role()) {
      case HELP -> System.out.print(CommandLine.USAGE);
      case GATEWAY -> announce(GatewayApplication.start(settings));
      case ENGINE -> {
        EngineProcess.exitWithParent();
        System.out.println(EngineProcess.READY + EngineApplication.start(settings));
      }
      case BOTH -> {
        EngineProcess engine = EngineProcess.start(command.settings());
        SpringApplication.getShutdownHandlers().add(engine::stop);
        String address = engine.awaitAddress().orElse(null);
        if (address == null) {
          System.err.println("penstock webflux: the engine did not start; its log above says why");
          System.exit(1);
          return;
        }
        announce(GatewayApplication.startConnected(address, settings));
      }
    }
  }

  private static void announce(String url) {
    System.out.println("Gateway ready at " + url + " (Ctrl-C stops it)");
  }
}
