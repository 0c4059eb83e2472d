package io.penstock.spring;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Defines a bean for each name under {@code penstock.clients}, unless the application has one. */
final class ClientRegistrar implements ImportBeanDefinitionRegistrar {
  private final Environment environment;
  private final BeanFactory beans;

  ClientRegistrar(Environment environment, BeanFactory beans) {
    this.environment = environment;
    this.beans = beans;
  }

  @Override
  public void registerBeanDefinitions(
      AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
    Binder.get(environment)
        .bind(
            PenstockProperties.PREFIX + ".clients",
            Bindable.mapOf(String.class, PenstockProperties.Service.class))
        .orElse(Map.of())
        .forEach(
            (name, service) -> {
              if (!registry.isBeanNameInUse(name)) {
                registry.registerBeanDefinition(name, define(name, service.addresses()));
              }
            });
  }

  private RootBeanDefinition define(String name, List<String> addresses) {
    if (addresses.isEmpty()) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "penstock.clients." + name + ".addresses is empty; name at least one host:port");
    }
    RootBeanDefinition definition =
        new RootBeanDefinition(
            ClientBean.class,
            () ->
                new ClientBean(
                    () -> beans.getBean(Node.class).client(addresses.toArray(String[]::new))));
    // Its node closes it.
    definition.setDestroyMethodName("");
    return definition;
  }
}
