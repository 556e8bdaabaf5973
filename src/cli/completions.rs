//! `preshift completions` and `preshift man`, both made from the arguments' own definitions.

use super::{Outcome, Verdict, print};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub(super) fn run(mut command: clap::Command, arguments: &Arguments) -> Outcome {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "preshift", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(Verdict::Passed)
}

/// One page, with a section for each command.
pub(super) fn man(command: clap::Command) -> Outcome {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    print(|out| {
        let page = clap_mangen::Man::new(command.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        page.render_description_section(out)?;
        for subcommand in command.get_subcommands() {
            let (page, mut text) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
            page.render_synopsis_section(&mut text)?;
            page.render_description_section(&mut text)?;
            page.render_options_section(&mut text)?;
            write!(
                out,
                ".SH \"PRESHIFT {}\"\n{}",
                subcommand.get_name().to_uppercase(),
                String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS ")
            )?;
        }
        Ok(())
    })?;
    Ok(Verdict::Passed)
}
