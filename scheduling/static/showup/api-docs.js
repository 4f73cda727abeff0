const docs = document.getElementById("docs");
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  // Otherwise the page asks swagger.io to check the schema.
  validatorUrl: null,
});
