//! What an install asks of the network, for `preshift needs`.

mod firewall;
mod layout;
mod pools;
mod records;
mod reservations;

pub use firewall::{Flow, OutsideHost};
pub use layout::{GivenNode, Supplied};

use crate::infer::Install;
use crate::policy::flows::FLOWS;
use crate::site::Name;
use crate::site::cluster::Method;
use crate::site::request::{Address, Pool, Record, Reservation};
use crate::source::{Error, spelling};
use layout::Layout;

#[derive(Debug)]
pub struct Requirements {
    pub site: String,
    /// The release and the method, in words.
    pub install: String,
    pub domain: Option<Name>,
    pub records: Vec<Record>,
    pub reservations: Vec<Reservation>,
    /// Empty if the user provides no load balancer.
    pub pools: Vec<Pool>,
    pub flows: Vec<Flow>,
    pub outside_hosts: Vec<OutsideHost>,
    pub remarks: Vec<String>,
}

impl Requirements {
    /// Of every site that declares a cluster, or of the one that is named. The error is a sentence for the user.
    pub fn of_sites(installs: &[Install<'_>], site: Option<&str>, supplied: &Supplied) -> Result<Vec<Self>, Error> {
        let declared: Vec<&Install<'_>> =
            installs.iter().filter(|install| install.cluster.is_some() || !install.names.is_empty()).collect();
        if declared.is_empty() {
            return Err("no file declares a cluster; give the folder of its install-config or inventory".into());
        }
        let names = || spelling::and_list(declared.iter().map(|install| &install.name));
        let is_chosen = |install: &&&Install<'_>| site.is_none_or(|site| site.eq_ignore_ascii_case(&install.name));
        let chosen: Vec<_> = declared.iter().filter(is_chosen).collect();
        match (chosen.len(), site) {
            (0, Some(site)) => Err(format!("no site is called {site}; there is {}", names()).into()),
            (2.., _) if !supplied.is_empty() => {
                Err(format!("addresses and nodes belong to one site; choose among {} with --site", names()).into())
            }
            _ => chosen.into_iter().map(|install| Self::of(install, supplied)).collect(),
        }
    }

    fn of(install: &Install<'_>, supplied: &Supplied) -> Result<Self, Error> {
        let layout = Layout::of(install, supplied)?;
        let mut remarks = Vec::new();
        if install.names.is_empty() && !matches!(install.method, Method::Cloud | Method::Hosted) {
            remarks.push("The files do not give the cluster's domain, so its names are missing here.".to_owned());
        }
        let records = records::needed(&layout, &mut remarks);
        let pools = pools::needed(&layout, &mut remarks);
        let general = FLOWS.remarks.iter().filter(|remark| layout.holds(&remark.when, &remark.given).ever());
        remarks.extend(general.map(|remark| remark.text.clone()));
        Ok(Self {
            site: install.name.clone(),
            install: format!("{}, release {}", install.method, install.releases),
            domain: layout.domain().cloned(),
            records,
            reservations: reservations::needed(&layout),
            pools,
            flows: firewall::flows(&layout),
            outside_hosts: firewall::outside_hosts(&layout),
            remarks,
        })
    }

    /// For a format that holds one site.
    pub fn only(sites: &[Self]) -> Result<&Self, Error> {
        let [only] = sites else {
            let names = spelling::and_list(sites.iter().map(|needs| &needs.site));
            return Err(
                format!("this format holds one site; choose among {names} with --site, or give its folder").into()
            );
        };
        Ok(only)
    }

    pub fn records_to_write(&self) -> Result<&[Record], Error> {
        unless_empty(
            &self.records,
            format!("there are no records to write for {}. {}", self.site, self.remarks.join(" ")),
        )
    }

    pub fn reservations_to_write(&self) -> Result<&[Reservation], Error> {
        unless_empty(
            &self.reservations,
            format!("no node of {} takes an IPv4 address from your DHCP server", self.site),
        )
    }

    pub fn pools_to_write(&self) -> Result<&[Pool], Error> {
        unless_empty(&self.pools, format!("{} needs no load balancer of yours ({})", self.site, self.install))
    }

    pub fn has_placeholders(&self) -> bool {
        let members = self.pools.iter().flat_map(|pool| &pool.members).map(|member| &member.address);
        let mut addresses = self.records.iter().filter_map(Record::address).chain(members);
        addresses.any(|address| matches!(address, Address::Unknown { .. }))
    }
}

fn unless_empty<T>(items: &[T], complaint: String) -> Result<&[T], Error> {
    if items.is_empty() { Err(complaint.into()) } else { Ok(items) }
}
