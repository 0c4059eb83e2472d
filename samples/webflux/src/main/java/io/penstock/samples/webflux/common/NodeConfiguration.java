package io.penstock.samples.webflux.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.Node;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Makes the process's {@link Node} from its {@code penstock.*} properties. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(PenstockProperties.class)
@Import(Shutdown.class)
public class NodeConfiguration {
  // Spring subscribes to the Mono that a destroy method returns, and waits for it.
  @Bean(destroyMethod = "closeGracefully")
  Node node(PenstockProperties properties, ObjectProvider<NodeCustomizer> customizers) {
    Node.Builder node = Node.builder();
    PropertyMapper map = PropertyMapper.get(); // It skips null.
    map.from(properties.threads()).to(node::threads);
    map.from(properties.idle()).to(node::idle);
    map.from(properties.window()).to(size -> node.window(Math.toIntExact(size.toBytes())));
    map.from(properties.secret()).to(secret -> node.secret(secret.getBytes(UTF_8)));
    map.from(properties.rdmaDevice()).to(node::rdmaDevice);
    map.from(properties.connectTimeout()).to(node::connectTimeout);
    map.from(properties.livenessTimeout()).to(node::livenessTimeout);
    map.from(properties.drainTimeout()).to(node::drainTimeout);
    if (!properties.transports().isEmpty()) {
      node.transports(properties.transports().toArray(String[]::new));
    }
    if (properties.insecure()) {
      node.insecure();
    }
    if (properties.allowPtrace()) {
      node.allowPtrace();
    }
    customizers.orderedStream().forEach(customizer -> customizer.customize(node));
    return node.build();
  }
}
