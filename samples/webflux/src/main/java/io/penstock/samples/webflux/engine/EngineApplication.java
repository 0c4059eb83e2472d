package io.penstock.samples.webflux.engine;

import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.samples.webflux.common.NodeConfiguration;
import io.penstock.samples.webflux.common.NodeCustomizer;
import io.penstock.samples.webflux.common.PenstockProperties;
import io.penstock.samples.webflux.protocol.EngineStatus;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Import;

/** The engine: a node that listens, with no web server. */
@SpringBootConfiguration(proxyBeanMethods = false)
@ComponentScan
@Import(NodeConfiguration.class)
public class EngineApplication {
  /** Starts the engine, and returns the address on which it listens. */
  public static String start(String... args) {
    SpringApplication application = new SpringApplication(EngineApplication.class);
    application.setDefaultProperties(Map.of("spring.application.name", "engine"));
    application.setWebApplicationType(WebApplicationType.NONE);
    application.setKeepAlive(true); // A node's threads are daemons.
    return application.run(args).getBean(Listener.class).address();
  }

  @Bean
  Listener listener(Node node, PenstockProperties properties) {
    return node.listen(properties.address()).blockOptional().orElseThrow();
  }

  @Bean
  NodeCustomizer statusRoute(TickRoute ticks, BlobStore store, Budget budget) {
    return node ->
        EngineStatus.GET.serve(
            node,
            (gateway, unused) ->
                new EngineStatus(
                    gateway.transport(),
                    gateway.node().stats().endpoints(),
                    gateway.stats().openStreams() - 1,
                    gateway.node().stats().regions(),
                    ticks.sources(),
                    ticks.produced(),
                    store.count(),
                    budget.used(),
                    budget.capacity()));
  }
}
