/** The process that speaks HTTP. It keeps no data. */
@NullMarked
package io.penstock.samples.webflux.gateway;

import org.jspecify.annotations.NullMarked;
