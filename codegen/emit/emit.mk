# templates/header.h becomes the array template_header_h, and so on.
EMBEDDED_TEMPLATES := header.h report.css
CODEGEN_OBJECTS += $(EMBEDDED_TEMPLATES:%=$(BUILD)/generated/templates/%.o)

$(BUILD)/generated/templates/%.c: templates/%
	@mkdir -p $(@D)
	@{ echo 'const char template_$(subst .,_,$*)[] = {'; \
	   od -An -v -to1 $< | sed "s/ \([0-7]*\)/'\\\\\1',/g"; echo '0};'; } >$@
